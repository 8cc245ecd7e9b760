"""Tables as LaTeX, for any engine. LaTeX itself fits each to the page."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from termsieve.report.printed import Cell, Table
from termsieve.report.tables import one_line
from termsieve.support.errors import warn
from termsieve.support.files import atomic_write

_MATHEMATICS = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_MATHEMATICS |= {letter: _MATHEMATICS[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΦΨΩ"}
_MATHEMATICS |= {"×": "times", "±": "pm", "↓": "downarrow", "↑": "uparrow"}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[]*-`"}  # no arguments or ligatures
    | {character: f"$\\{name}$" for character, name in _MATHEMATICS.items()}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": "$^2$",
        "–": "{--}",
    }
)
# What pdfLaTeX can set without further packages. The gaps are letters that need T1 fonts.
_LATIN = " -~À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-žȘ-ț‘’“”—…°£§¡¿"
_SETTABLE = re.escape("".join(map(chr, _ESCAPES))) + _LATIN
_OTHER_SCRIPT = re.compile(f"([^{_SETTABLE}]+(?: [^{_SETTABLE}]+)*)")
_SCRIPT_MACRO = [
    "% XeLaTeX and LuaLaTeX print the first argument, in a font that you choose by defining this",
    "% command earlier. pdfLaTeX has no such letters, and prints their code points.",
    r"\providecommand{\otherscript}[2]{\ifdefined\Umathchar #1\else #2\fi}",
]

_NEEDS = r"% Needs \usepackage{booktabs} and, for the largest tables, \usepackage{graphicx}."
_MOST_ROWS = 70  # more would fill a page even in the smallest readable type


def latex_tables(tables: Sequence[Table], record: Sequence[str]) -> str:
    """Format tables as one file for `\\input`. Comments hold the lines of the record."""
    return _file(list(_floats(tables).values()), record)


def save_tables(
    folder: str | os.PathLike[str], tables: Sequence[Table], record: Sequence[str]
) -> list[Path]:
    """Write a file for each table, which can be used without the others. Return their paths."""
    Path(folder).mkdir(exist_ok=True)
    floats = {Path(folder, f"tab-{slug}.tex"): own for slug, own in _floats(tables).items()}
    for path, own in floats.items():
        with atomic_write(path) as stream:
            stream.write(_file([own], record).encode(errors="replace"))
    return list(floats)


def _file(floats: list[str], record: Sequence[str]) -> str:
    header = [_NEEDS, *(f"% {one_line(line)}" for line in record)]
    if any(r"\otherscript{" in each for each in floats):
        warn("Some names are in a script that pdfLaTeX lacks; see the comment atop the LaTeX.")
        header += _SCRIPT_MACRO
    header.append(files(__package__).joinpath("templates/fitted_table.tex").read_text("utf-8"))
    return "\n".join([*header, *floats])


def _floats(tables: Sequence[Table]) -> dict[str, str]:
    """Return the source of each table, under a name of its own that is safe for a file."""
    floats = {}
    seen = Counter[str]()
    for table in tables:
        slug = re.sub(r"[^a-z0-9]+", "-", " ".join(table.name).lower()).strip("-")[:100] or "table"
        seen[slug] += 1
        slug = slug if seen[slug] == 1 else f"{slug}.{seen[slug]}"
        floats[slug] = "\n".join(_parts(table, f"tab:{slug}"))
    return floats


def _parts(table: Table, label: str) -> Iterator[str]:
    """Yield a table's float, or several of equal length if it has too many rows for any page."""
    heading, *body = table.rows
    parts = max(1, -(-len(body) // _MOST_ROWS))
    for part in range(parts):
        rows = [heading, *body[part * len(body) // parts : (part + 1) * len(body) // parts]]
        footer = table.footer if part == parts - 1 else []
        caption = table.caption.partition(". ")[0] + " (continued)." if part else table.caption
        own_label = f"{label}:{part + 1}" if part else label
        tabular = _tabular(Table(table.name, caption, rows, footer, table.stub, table.prose))
        yield f"\\fittedtable{{{own_label}}}{{{latex(caption)}}}{{%\n{tabular}}}\n"


def _tabular(table: Table) -> str:
    # Notes differ in length, so the scores before them are in line only at the left.
    noted = [any(cell.note for cell in column) for column in zip(*table.rows, strict=True)]
    columns = ["l" if n < table.stub or has_notes else "c" for n, has_notes in enumerate(noted)]
    if table.prose:
        columns[-1] = r"p{0.7\textwidth}"
    marked = [any(cell.mark for cell in column) for column in zip(*table.rows, strict=True)]
    heading, *body = (_row(row, marked, table.prose) for row in table.rows)
    lines = [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", heading, r"\midrule", *body]
    if table.footer:
        lines += [r"\midrule", *(_row(row, marked, table.prose) for row in table.footer)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _row(cells: list[Cell], marked: list[bool], prose: bool) -> str:
    texts = [_cell(*pair) for pair in zip(cells, marked, strict=True)]
    if prose:
        texts[-1] = rf"\rightskip 0pt plus 1fil\relax {texts[-1]}"
    return " & ".join(texts) + r" \\"


def _cell(cell: Cell, column_has_marks: bool) -> str:
    text = rf"\textbf{{{latex(cell.text)}}}" if cell.bold else latex(cell.text)
    if cell.spread:
        text += rf"$\scriptstyle\pm{cell.spread}$"
    if cell.mark:
        text += rf"$^\{_MATHEMATICS[cell.mark]}$"
    elif column_has_marks and cell.spread:  # so that the scores of a column stay in line
        text += r"\phantom{$^\downarrow$}"
    return f"{text} {cell.note}".rstrip()


def latex(text: str) -> str:
    """Escape text for one line of LaTeX."""
    pieces = _OTHER_SCRIPT.split(unicodedata.normalize("NFC", one_line(text)))
    pieces[::2] = (piece.translate(_ESCAPES) for piece in pieces[::2])
    pieces[1::2] = (rf"\otherscript{{{run}}}{{{_code_points(run)}}}" for run in pieces[1::2])
    # A hyphen between two letters or digits is safe as it is.
    return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", "".join(pieces))


def _code_points(text: str) -> str:
    points = " ".join(f"{ord(character):04X}" for character in text[:3])
    return f"U+{points}..." if len(text) > 3 else f"U+{points}"
