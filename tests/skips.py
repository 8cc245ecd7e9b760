"""A pytest plugin: with `--absent`, a test may skip only for a cause that is declared absent."""

import re

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--absent",
        metavar="WORDS",
        help="fail each skipped test unless its reason has one of these words, as in "
        "--absent=corpora,chromium; with --absent= no test may skip",
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return judged((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return judged((yield), collector.config)


def judged(report, config):
    """Turn the report of an undeclared skip into a failure."""
    absent = config.getoption("absent")
    if absent is None or not report.skipped or hasattr(report, "wasxfail"):
        return report
    reason = report.longrepr[2]
    if not words(absent) & words(reason):
        report.outcome = "failed"
        report.longrepr = f"{reason}\nThis should have run: --absent does not name its cause."
    return report


def words(text):
    return set(re.findall(r"\w+", text.lower()))
