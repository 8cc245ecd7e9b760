"""numba's cache never stops a run, and never serves outdated code."""

import ast
import errno
import pickle
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

import termsieve

SOURCE = "from termsieve.support.compiled import kernel\nSTEP = {}\n"
SOURCE += "@kernel\ndef add(x):\n    return x + STEP\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """start() defines a kernel anew, as a new process would, with its cache in tmp_path."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "adding", module := ModuleType("adding"))
    path = tmp_path / "adding.py"

    def define(step=1):
        source = SOURCE.format(step)
        if not path.exists() or path.read_text() != source:
            path.write_text(source)
        exec(compile(source, str(path), "exec"), vars(module))
        return module.add

    return define


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "renamed class": lambda data: pickle.dumps(numba.__version__) + b"ctermsieve\nGone\n.",
}


@pytest.mark.parametrize("extension", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_heals(start, tmp_path, extension, damage):
    start()(1)
    (file,) = tmp_path.rglob(f"*.{extension}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert start()(1) == 2
    healed = start()
    assert healed(1) == 2
    assert healed.stats.cache_hits


@pytest.mark.parametrize("failing", ["_save_index", "_save_data"])
def test_a_full_disk_stops_nothing_and_revives_no_old_code(start, monkeypatch, failing):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert start(step=1)(1) == 2
    monkeypatch.setattr(IndexDataCacheFile, failing, full)
    assert start(step=100)(1) == 101
    assert start(step=100)(1) == 101


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ("from termsieve.cli import main; main()", 2),
        ("import termsieve; termsieve.TermClassifier().fit(['a', 'b'], [0, 1])", 1),
    ],
)
def test_a_disabled_compiler_is_refused_by_name(call, status, example_file, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    command = [sys.executable, "-c", call, "select", example_file]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == status
    assert done.stderr.endswith("unset NUMBA_DISABLE_JIT.\n")


def foreign_names(source):
    """What a file's kernels take from the package's other files, directly or through constants."""
    tree, imported, definitions, pending = ast.parse(source), set(), {}, []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                origin = getattr(node, "module", None) or alias.name
                ours = origin.startswith("termsieve") or getattr(node, "level", 0)
                if ours and origin not in ("termsieve.support.compiled", "termsieve.support.lanes"):
                    imported.add(alias.asname or alias.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef) and "kernel" in map(
            ast.unparse, node.decorator_list
        ):
            pending += node.body + node.args.defaults
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "kernel":
            pending += node.args
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            definitions[node.name] = node.body
        else:
            for name in names_in(node, ast.Store):
                definitions.setdefault(name, []).append(node)
    used = set()
    while pending:
        for name in names_in(pending.pop(), ast.Load) - used:
            used.add(name)
            pending += definitions.get(name, [])
    return used & imported


def names_in(node, use):
    if isinstance(node, ast.AnnAssign):  # an annotation is not compiled
        return names_in(node.target, use) | names_in(node.value or node.target, use)
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def test_the_check_follows_constants_and_calls():
    source = "from termsieve.other import BITS, helper, Array\nMASK = 1 << BITS\n"
    source += "@kernel\ndef f(x: Array):\n    return helper(x) & MASK\n"
    assert foreign_names(source) == {"BITS", "helper"}


def test_kernels_use_nothing_from_other_files():
    """numba notices edits only to a kernel's own file."""
    root = Path(termsieve.__file__).parent
    sources = {path.relative_to(root): path.read_text("utf-8") for path in root.rglob("*.py")}
    assert {path: names for path, text in sources.items() if (names := foreign_names(text))} == {}
    compiling = [path.name for path, text in sources.items() if "import numba" in text]
    assert compiling == ["compiled.py"]
