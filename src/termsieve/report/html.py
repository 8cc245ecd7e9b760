"""HTML output: the report, and the notebook views of a comparison and a model.

The report is one file that loads nothing, and runs no script but the model's own.
"""

import unicodedata
from base64 import b64encode
from collections import Counter, defaultdict
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from termsieve.report import comparison, tables
from termsieve.report import ranks as rank_text
from termsieve.report.comparison import Data
from termsieve.report.decisions import cost_rows
from termsieve.support.errors import counted

_MOST_CLASSES, _MOST_TERMS = 24, 10


def report_html(document: Data) -> str:
    """Return the report of a comparison."""
    return render("report.html", document=document, script=None)


def model_report_html(document: Data) -> str:
    """Return the report of a trained model. `document["module"]` is the model as JavaScript."""
    script = digest = None
    if document["module"]:
        script = document["module"] + render("try.js")
        digest = b64encode(sha256(script.encode()).digest()).decode()
    return render("trained.html", document=document, script=script, digest=digest)


def render(template: str, **values: Any) -> str:
    """Render one of the package's templates."""
    return _environment().get_template(template).render(values)


def comparison_html(document: Data) -> str:
    """Return a comparison as an HTML fragment for notebooks."""
    return render("comparison.html", document=document)


def model_html(model: Any) -> str:
    """Return an HTML summary of a `Model`: its size, and each class's strongest terms."""
    favouring = defaultdict(list)
    for each in sorted(model.term_weights(every_class=True), key=lambda each: -each.weight):
        if each.weight > 0:
            favouring[each.label].append(each)
    labels = model.classes_.tolist()
    return render(
        "model.html",
        about=model.contents.about,
        terms=len(model.terms_),
        class_count=len(labels),
        classes=[(label, favouring[label][:_MOST_TERMS]) for label in labels[:_MOST_CLASSES]],
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("termsieve.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "score": _score,
        "signed": lambda value: f"{round(value, 3) + 0.0:+.3f}".replace("-", "−"),
        "whole": lambda value: "–" if value is None else f"{value:,.0f}",
        "percent": tables.percent,
        "css_percent": "{:.1%}".format,
        "file_size": lambda size: f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB",
        "counted": counted,
        "p": tables.p_text,
        "size": comparison.size_text,
        "setting": _setting,
        "direction": _direction,
        "wrappable": lambda name: Markup("_<wbr>").join(name.split("_")),
        "weakest_first": lambda classes: sorted(classes, key=lambda c: (c["f1"] is None, c["f1"])),
    }
    environment.globals |= {
        "score": _score,
        "percent": tables.percent,
        "MEASURES": tables.MEASURES,
        "cost_rows": cost_rows,
        "name_of_test": tables.name_of_test,
        "grids_of": comparison.grids_of,
        "rows_of": comparison.rows_of,
        "failures": comparison.failures,
        "rank_text": rank_text,
        "comparison": comparison,
        "chart": _chart,
        "rank_chart": _rank_chart,
        "curve_chart": _curve_chart,
    }
    return environment


def _score(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _chart(
    document: comparison.Data, trial: comparison.Data, classifier: str, narrow: bool
) -> Markup:
    from termsieve.report.charts import inline_chart

    return Markup(inline_chart(document, trial, classifier, narrow))  # Matplotlib has escaped it


def _rank_chart(ranks: Data) -> Markup:
    from termsieve.report.rank_chart import inline_ranks

    return Markup(inline_ranks(ranks))


def _curve_chart(curve: list[Data], narrow: bool) -> Markup:
    from termsieve.report.charts import inline_curve

    return Markup(inline_curve(curve, narrow))


def _direction(pieces: list[dict[str, Any]]) -> str:
    """Return the direction of most letters; browsers use the first, which may be foreign."""
    kinds = Counter(unicodedata.bidirectional(c) for piece in pieces for c in piece["text"])
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{k}={_setting(v)}" for k, v in value.items() if v not in (None, [None]))
    if isinstance(value, list | tuple):
        return "[" + "; ".join(map(_setting, value)) + "]"
    return str(value)
