"""Every public name has numpydoc parameters, returns and an example that runs."""

import doctest
import inspect
from functools import cached_property

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import termsieve as ts

# numpydoc's codes: https://numpydoc.readthedocs.io/en/latest/validation.html
SUMMARY = {"GL06", "GL07", "GL08", "SS01"}
PARAMETERS = {"PR01", "PR02", "PR03", "PR04", "PR07", "PR10"}
RETURNS = {"RT01", "RT03", "YD01"}
EXAMPLE = {"EX01"}

# Users get these from a call and never construct them, so they list attributes, not parameters.
RESULTS = {"Comparison", "Estimate", "Model", "Query", "Reproduction", "TermList"}

each_name = pytest.mark.parametrize("name", ts.__all__)


def members(public):
    """The public methods and properties of a class, without those that scikit-learn gives it."""
    if not inspect.isclass(public):
        return {}
    found = {}
    for name in dir(public):
        owner = next(base for base in public.__mro__ if name in vars(base))
        ours = owner.__module__.startswith("termsieve.")
        if ours and not name.startswith("_") and not name.endswith("_request"):
            found[name] = getattr(public, name)
    return found


def faults(path, codes):
    return [f"{path}: {text}" for code, text in validate(path)["errors"] if code in codes]


@each_name
def test_a_public_name_is_documented(name):
    public = getattr(ts, name)
    codes = SUMMARY | RETURNS | EXAMPLE
    if name not in RESULTS:
        codes |= PARAMETERS
    found = faults(f"termsieve.{name}", codes)
    sections = NumpyDocString(inspect.getdoc(public))
    entries = sections["Parameters"] + sections["Attributes"]
    listed = {each for entry in entries for each in (entry.name or entry.type).split(", ")}
    for member, value in members(public).items():
        path = f"termsieve.{name}.{member}"
        if inspect.isfunction(value) or inspect.ismethod(value):
            found += faults(path, SUMMARY | PARAMETERS | RETURNS)
        elif member not in listed and not is_described_property(value):
            found.append(f"{path}: Describe it, list it under Attributes, or make it private")
    assert not found, "\n".join(found)


def is_described_property(value):
    return isinstance(value, property | cached_property) and value.__doc__


@each_name
def test_its_examples_run(name, tmp_path, monkeypatch):
    """An example imports all that it uses, so that a reader can paste it."""
    monkeypatch.chdir(tmp_path)
    public = getattr(ts, name)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for documented in [public, *members(public).values()]:
        text = inspect.getdoc(documented) or ""
        runner.run(doctest.DocTestParser().get_doctest(text, {}, name, None, None))
    assert runner.tries > 0
    assert runner.failures == 0
