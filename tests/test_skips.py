"""The plugin that keeps CI from passing by skipping."""

import pytest

TESTS = """
import pytest

@pytest.fixture
def corpora():
    pytest.skip("the corpora are absent")

def test_fixture(corpora): pass

def test_call(): pytest.skip("Node is not on the PATH")

@pytest.mark.skipif(True, reason="needs POSIX")
def test_mark(): pass

@pytest.mark.xfail(strict=True)
def test_known_fault(): assert False
"""


@pytest.mark.parametrize(
    ("options", "outcomes"),
    [
        ([], {"skipped": 4}),
        (["--absent=corpora,node,posix,no_such_library"], {"skipped": 4}),
        (["--absent=corpora,posix,no_such_library"], {"skipped": 3, "failed": 1}),
        (["--absent=corpora,node,posix"], {"skipped": 3, "errors": 1}),
        (["--absent="], {"failed": 1, "errors": 3}),
    ],
)
def test_only_declared_causes_may_skip(pytester, monkeypatch, options, outcomes):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    whole_file = "import pytest; pytest.importorskip('no_such_library')"
    pytester.makepyfile(test_some=TESTS, test_whole_file=whole_file)
    result = pytester.runpytest("-p", "skips", "--continue-on-collection-errors", *options)
    result.assert_outcomes(xfailed=1, **outcomes)
    assert (result.ret == 0) == (outcomes == {"skipped": 4})
