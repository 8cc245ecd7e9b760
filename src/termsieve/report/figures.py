"""Saving figures: their formats and widths, and fonts for every script."""

import io
import logging
import os
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import font_manager, style
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from termsieve.report.tables import one_line
from termsieve.support.errors import InputError
from termsieve.support.files import atomic_write

# After Okabe and Ito, so that colour-blind readers can tell them apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8064c8", "#a6761d")
INK = "#1c2430"
FAINT = "#8a93a0"

_FONT = "DejaVu Sans"  # Matplotlib brings it, so a figure looks the same everywhere
_STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "termsieve",
    # TrueType. Publishers' checks refuse Type 3, which is Matplotlib's default.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": FAINT,
    "ytick.left": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}
# For figures that go into a paper.
PRINT: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.left": True,
    "axes.edgecolor": "black",
    "ytick.left": True,
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "black"),
}
# Without dates, the same results give the same file.
_METADATA: dict[str, Any] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "eps": None,
    "png": None,
}
_WIDTHS = {"column": 3.5, "page": 7.16}  # inches, as in IEEE's two-column journals
_UNITS = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}


class Drawing(NamedTuple):
    """A function that sizes and fills a figure, with the style and resolution that it needs."""

    draw: Callable[[Figure], None]
    style: Any
    dpi: int = 600


def figure_format(path: str | os.PathLike[str]) -> str:
    """Return the image format for a path's extension."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _METADATA:
        raise InputError(
            f"A figure cannot be written as {path}; use the extension .svg, .png, .pdf or .eps."
        )
    return extension


def inches(width: str) -> float:
    """Return a figure's width, from its name or from a length with its unit."""
    length = re.fullmatch(r"(\d*\.?\d+) ?(in|cm|mm|pt)", str(width))
    found = float(length[1]) / _UNITS[length[2]] if length else _WIDTHS.get(width, 0)
    if not 2 <= found <= 20:
        raise InputError(
            f"The width is {width!r}; give column, page, or a length from 2in to 20in, as in 120mm."
        )
    return found


def label(text: str, most: int = 30) -> str:
    """Return a user's text as one short line."""
    half = most // 2
    return one_line(text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}")


def save_figure(path: str | os.PathLike[str], drawing: Drawing) -> None:
    """Write a figure in the format of the path's extension, whole or not at all."""
    form = figure_format(path)
    with atomic_write(path) as stream, _drawn(drawing, form) as figure:
        figure.savefig(stream, format=form, dpi=drawing.dpi, metadata=_METADATA[form])


def inline_svg(draw: Callable[[Figure], None], name: str, more_style: Any = None) -> str:
    """Return a figure as an <svg> element in the font and colour of the page's text."""
    stream = io.StringIO()
    with _drawn(Drawing(draw, more_style or {}), "html") as figure:
        figure.savefig(stream, format="svg", transparent=True, metadata=_METADATA["svg"])
    svg = stream.getvalue()
    svg = re.sub(r"(?s)<style.*?</style>", "", svg[svg.index("<svg") :])
    return re.sub(r"<[^>]*>", lambda tag: _for_the_page(tag[0], f"{name}-"), svg)


def _for_the_page(tag: str, chart: str) -> str:
    """Make an SVG tag use the page's font and colour, and ids unique to its chart."""
    tag = re.sub(r'(?<=<g) id="[^"]*"|font-family:[^;"]*;? ?', "", tag.replace(INK, "currentColor"))
    return re.sub(r' id="|href="#|url\(#', rf"\g<0>{chart}", tag)


@contextmanager
def _drawn(drawing: Drawing, form: str) -> Iterator[Figure]:
    with style.context(["default", _STYLE, drawing.style]), warnings.catch_warnings():
        figure = Figure(layout="constrained")
        drawing.draw(figure)
        if not any(axes.get_subplotspec() for axes in figure.axes):  # placed by hand
            figure.set_layout_engine("none")
        texts = figure.findobj(Text)
        families, missing = _fonts_for("".join(text.get_text() for text in texts))
        if form in ("svg", "html"):  # whose reader draws the text, with its own fonts
            warnings.filterwarnings("ignore", "Glyph")
            families.append("sans-serif")
            for text in texts:  # SVG runs from left to right, so a last comma or … needs a mark
                if unicodedata.bidirectional(text.get_text()[:1] or " ") in ("R", "AL"):
                    text.set_text(text.get_text() + "\u200f")
        else:
            stand_ins = {ord(character): _stand_in(character) for character in sorted(missing)}
            for text in texts:
                text.set_text(text.get_text().translate(stand_ins))
        for text in texts:
            text.set_fontfamily(families)
        yield figure


def _stand_in(character: str) -> str:
    """Name a symbol that no font has, such as an emoji. A missing letter is an error."""
    name = unicodedata.name(character, f"U+{ord(character):04X}")
    if character.isalpha():
        raise InputError(
            f"No installed font has {character} ({name.lower()}). Install one, such as Noto Sans "
            "for that script (on Debian, fonts-noto), or write an .svg, which uses the reader's."
        )
    return f"[{name.lower()}]"


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Return font families that cover the text, and the characters that none has."""
    families = [_FONT]
    usual = FT2Font(font_manager.findfont(_FONT))
    drawn = (c for c in set(text) if unicodedata.category(c) not in ("Cc", "Cf"))
    missing = {c for c in drawn if not usual.get_char_index(ord(c))}
    # Matplotlib's own list is cached, and would not have a font that was installed since.
    for path in sorted(font_manager.findSystemFonts(), key=_plainest_first) if missing else ():
        try:
            font = FT2Font(path)
            covered = {c for c in missing if font.get_char_index(ord(c))}
            if covered and font.scalable and not re.search("Color|Last ?Resort", font.family_name):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= covered
        except (OSError, RuntimeError, NotImplementedError):
            logging.getLogger("termsieve").debug("The font %s cannot be read.", path)
        if not missing:
            break
    return families, missing


def _plainest_first(path: str) -> tuple[bool, bool, bool, str]:
    name = Path(path).name.lower()
    styled = re.search("bold|italic|oblique|light|thin|mono|condensed", name) is not None
    return styled, "sans" not in name, "noto" not in name, name
