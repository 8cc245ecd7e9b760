"""What several columns of labels are to each other."""

import re
from collections.abc import Sequence

from termsieve.reading.names import as_share
from termsieve.support.names import name_words

# The values of --labels-as, each with what a note calls such columns.
MEANINGS = {
    "classes": "the classes",
    "votes": "the votes of several people",
    "counts": "the number of votes for each class",
    "tags": "several labels of a row",
    "parts": "the parts of one class",
}
_PERSON = re.compile(r"annotator|rater|coder|worker|judge|reviewer|labell?er|voter|expert|grader")


def name_people(names: Sequence[str]) -> bool:
    """Return whether columns are called `annotator_1` and `annotator_2`, or the like."""
    stems = {re.sub(r"\d+|\b[a-z]\b", "", " ".join(name_words(name))) for name in names}
    return len(names) > 1 and len(stems) == 1 and _PERSON.search(min(stems)) is not None


def meaning_of(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    """Return one of MEANINGS for columns with these names and first cells."""
    rows = [[cell for cell in row if cell] for row in zip(*columns, strict=True)]
    if all(map(_PERSON.search, map(str.lower, names))):
        return "votes"
    cells = [cell for row in rows for cell in row if cell != "-1"]
    if sum(as_share(cell) is None for cell in cells) <= (len(cells) >= 20):  # one may be a total
        return "classes"
    marked = [others for row in rows if (others := [cell for cell in row if cell != "0"])[1:]]
    if all(re.fullmatch(r"\d+(\.0)?", cell) for cell in cells) and 5 * cells.count("0") > len(rows):
        return "counts"
    if 3 * sum(len(set(row)) < len(row) for row in marked) > len(marked):
        return "votes"
    if any(set(column) == {"0", "1"} for column in columns):  # beside others that are refused
        return "classes"
    first = set(columns[0])
    later = {cell for column in columns[1:] for cell in column} - {""}
    is_repeated = (
        len({re.sub(r"\.\d+$", "", name) for name in names}) == 1
    )  # as pandas numbers them
    return "tags" if is_repeated or 2 * len(first & later) > len(later) else "parts"


def are_stages(columns: Sequence[list[str]]) -> bool:
    """Return whether each column of flags marks some of the rows of another, as screening does."""
    marked = [{row for row, cell in enumerate(column) if as_share(cell)} for column in columns]
    marked.sort(key=len)
    are_flags = all(as_share(cell) in (0, 1, None) for column in columns for cell in set(column))
    is_chain = are_flags and all(map(set.issubset, marked, marked[1:]))
    return is_chain and bool(marked[-1]) and (bool(marked[-2]) or len(marked[-1]) < len(columns[0]))
