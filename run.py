"""Try termsieve, or test it, from a fresh clone. It sets up .venv on first use.

python3 run.py example        train on the bundled example
python3 run.py test           run the tests; further arguments go to pytest
python3 run.py test-lowest    the same, with the oldest dependencies allowed, in .venv-lowest
python3 run.py test-next      the same, with numba's newest pre-release, in .venv-next
python3 run.py test-teacher   test with a real encoder; installs its extra and downloads it
python3 run.py lint           run ruff, mypy and the check of import layers
python3 run.py docs           build the manual as a site, in build/site
python3 run.py install        only set up .venv; name any extras, as in: install test teacher
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROJECT = ROOT / "pyproject.toml"
PIP = "python", "-m", "pip", "--disable-pip-version-check"
PIP_INSTALL = *PIP, "install", "--quiet", "--prefer-binary"


def environment(*extras, name=".venv", pins=()):
    """Install once for each state of pyproject.toml, and return a way to run its programs."""
    home = ROOT / name

    def call(program, *arguments):
        path = home / ("Scripts" if os.name == "nt" else "bin") / program
        status = subprocess.call([path, *arguments], cwd=ROOT)
        if status:
            sys.exit(status)

    state = hashlib.sha256(PROJECT.read_bytes() + bytes(ROOT) + sys.version.encode()).hexdigest()
    marks = [home / f"installed-{part}-{state[:16]}" for part in ("core", *extras)]
    if not all(mark.exists() for mark in marks):
        print(f"Installing into {name}, once; this takes a minute or so.", file=sys.stderr)
        venv.create(home, with_pip=True)
        call(*PIP_INSTALL, "--editable", f".[{','.join(extras)}]" if extras else ".", *pins)
        for mark in marks:
            mark.touch()
    return call


def example(*arguments):
    data = "src/termsieve/examples/support.csv"
    environment()("termsieve", "train", data, "-o", "model.json", *arguments)


def test(*arguments):
    environment("test")("pytest", *arguments)


def test_teacher(*arguments):
    call = environment("test", "teacher")
    call("pytest", "--absent=", "tests/teaching/test_pretrained.py", *arguments)


def test_lowest(*arguments):
    import tomllib

    floors = tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]["dependencies"]
    pins = [floor.replace(">=", "==") for floor in floors]
    environment("test", name=".venv-lowest", pins=pins)("pytest", *arguments)


def test_next(*arguments):
    call = environment("test", name=".venv-next")
    call(*PIP_INSTALL, "--upgrade", "--pre", "numba")
    call(*PIP, "show", "numba", "llvmlite")
    call("pytest", *arguments)


def lint():
    call = environment("lint")
    call("ruff", "check")
    call("ruff", "format", "--check")
    call("mypy")
    call("lint-imports")


def docs(*arguments):
    options = "--quiet", "--fail-on-warning", "--fresh-env", "--conf-dir=docs/site"
    folders = "--doctree-dir=build/doctrees", ".", "build/site"
    environment("docs")("sphinx-build", *options, *folders, *arguments)
    print(f"Open {(ROOT / 'build/site/index.html').as_uri()}")


if __name__ == "__main__":
    commands = {
        "example": example,
        "test": test,
        "test-lowest": test_lowest,
        "test-next": test_next,
        "test-teacher": test_teacher,
        "lint": lint,
        "docs": docs,
        "install": environment,
    }
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("termsieve needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    try:
        commands[sys.argv[1]](*sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
