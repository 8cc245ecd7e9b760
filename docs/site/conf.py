"""Sphinx's settings. The source folder is the repository, so links work here as they do there."""

import re
import shutil
from pathlib import Path

from sphinx.util.logging import get_node_location

import termsieve

project = "termsieve"
release = termsieve.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_click",
]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/site/**.rst"]
exclude_patterns = [".*", "build"]
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4
smartquotes = False  # they would turn the -- of an option into a dash

default_role = "py:obj"
autodoc_default_options = {"members": True, "inherited-members": True}
autodoc_typehints = "none"
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"termsieve {release}"
html_extra_path = ["index.html"]
html_copy_source = False
html_show_copyright = False

GENERATED = Path(__file__).with_name("generated")
REFERENCE = """\
Python reference
================

.. currentmodule:: termsieve

.. autosummary::
   :toctree:
   :template: autosummary/base.rst
   :signatures: none

"""


def write_reference(app, config):
    """List the public names, for autosummary to give each a page."""
    shutil.rmtree(GENERATED, ignore_errors=True)
    GENERATED.mkdir()
    names = "".join(f"   {name}\n" for name in termsieve.__all__)
    (GENERATED / "reference.rst").write_text(REFERENCE + names, encoding="utf-8")


def add_menu(app, page, source):
    """Make the site's menu from the table of pages in the README."""
    if page != root_doc:
        return
    table = source[0].partition("\n## Manual\n")[2]
    menu = {
        caption: re.findall(r"\]\(([\w/-]+)\.md\)", links)
        for caption, links in re.findall(r"^\| \*\*(.+?)\*\* \|(.+)", table, re.MULTILINE)
    }
    menu["Reference"] += ["docs/site/generated/reference", "docs/site/commands"]
    for caption, pages in menu.items():
        lines = ["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""]
        source[0] += "\n".join(lines)


def is_hidden(app, what, name, member, skip, options):
    """Leave out the methods of every exception, and scikit-learn's metadata routing."""
    plumbing = r"add_note|with_traceback|get_metadata_routing|set_\w+_request"
    return True if re.fullmatch(plumbing, name) else None


def unlink_scikit_learn(app, env, link, text):
    """Inherited methods link into scikit-learn's manual. Keep only the text, to build offline."""
    return text if "docstring of sklearn." in (get_node_location(link) or "") else None


def link_pages(app, what, name, member, options, lines):
    """Turn "docs/training.md" in a docstring into a link to that page."""
    lines[:] = [re.sub(r"`?\b(docs/[\w-]+)\.md\b`?", r":doc:`/\1`", line) for line in lines]


def setup(app):
    app.connect("config-inited", write_reference)
    app.connect("source-read", add_menu)
    app.connect("autodoc-skip-member", is_hidden)
    app.connect("autodoc-process-docstring", link_pages)
    app.connect("missing-reference", unlink_scikit_learn)
