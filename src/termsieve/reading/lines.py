"""Readers for formats with one document per line: plain lines, label first, fastText and ARFF."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.reading.files import TextFile
from termsieve.reading.table import Columns, Log, Table
from termsieve.support.arrays import ArrowArray
from termsieve.support.arrow import from_utf8, numbers, scalar, strings, to_numpy
from termsieve.support.errors import InputError

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?im)^\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|(?<=\d)%|[^%])*+")
_VALUE = re.compile(rf"[,\t]\s*+({_QUOTED}|[^,\t]*+)")
_SPARSE_VALUE = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^,}}]*+)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", **{mark: mark for mark in "\\'\"%"}}


class PlainLines(Table):
    """A file with one text per line, and no labels."""

    header: Sequence[str] = ("text",)
    text_column = 0
    untidy = True

    def __init__(self, text: TextFile) -> None:
        super().__init__(text.name, self.header)
        self.text = text

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        for _, block in self.text.parsed(_whole_lines, log):
            columns = self._columns(block)
            yield [columns[index] for index in wanted]

    def _columns(self, block: bytes) -> Columns:
        return [_lines(block)]


class LabelFirstLines(PlainLines):
    """A file whose lines each hold a label, a space and the text."""

    header = "label", "text"
    text_column = 1
    label_column = 0

    @staticmethod
    def recognises(head: bytes) -> bool:
        """Whether the first words repeat as labels do, and are unlike the words of sentences."""
        lines = [line.split() for line in head.decode().split("\n", 1000)[:1000] if line.strip()]
        firsts = Counter(words[0] for words in lines)
        others = Counter(word for words in lines for word in words[1:20])
        # A number or a code is a label wherever else it occurs; `What`, `the` and `-` are none.
        words = {w for w in firsts if w.isalpha() and (w.istitle() or others[w] > firsts[w])}
        labels = [n for w, n in firsts.items() if n > 1 and w not in words and w[-1].isalnum()]
        return 0 < 0.9 * len(lines) <= min(sum(labels), others.total())

    def _columns(self, block: bytes) -> Columns:
        parts = r"[\s\pZ]*(?P<a>[^\s\pZ]*)[\s\pZ]*(?P<b>.*)"
        return list(pc.extract_regex(_lines(block), parts).flatten())


class FastTextLines(PlainLines):
    """A fastText file: any word in a line that starts with `__label__` is a label."""

    header = "text", "label"
    label_column = 1
    lists_mean_multilabel = untidy = False

    @staticmethod
    def recognises(head: bytes) -> bool:
        lines = [line for line in head[:100_000].split(b"\n")[:50] if line.strip()]
        label = rb"(?<!\S)(?:__label__[^\s,;]+,?)+(?!\S)"
        return 2 * sum(bool(re.search(label, line)) for line in lines) > len(lines)

    def _columns(self, block: bytes) -> Columns:
        # With a space before each line, every piece is a label (or nothing) and then text.
        block = b" " + block.replace(b"\n", b"\n ").replace(b"\t__label__", b" __label__")
        pieces = pc.split_pattern(_lines(block.replace(b",__label__", b" __label__")), " __label__")
        halves = pc.ascii_split_whitespace(pieces.flatten(), max_splits=1)
        tails = pc.list_slice(halves, 1)
        texts = pa.ListArray.from_arrays(tails.offsets.take(pieces.offsets), tails.values)
        starts = to_numpy(pieces.offsets)
        heads = halves.offsets.take(numbers(np.delete(np.arange(len(halves)), starts[:-1])))
        labels = pa.LargeListArray.from_arrays(
            numbers(starts - np.arange(len(starts))),
            pc.ascii_rtrim(halves.values.take(heads), ","),
            mask=numbers(np.diff(starts) == 1).cast(pa.bool_()),
        )
        return [pc.ascii_trim_whitespace(pc.binary_join(texts, scalar(" "))), labels]


class ArffTable(Table):
    """A file in Weka's ARFF format, with dense or sparse rows."""

    start = re.compile(rb"(?:\s++|%[^\n]*+)*+@relation\s", re.IGNORECASE)

    def __init__(self, text: TextFile) -> None:
        head = next(text.chunks(Log())).decode()
        if not (data := re.search(r"(?im)^\s*@data\b", head)):
            raise InputError(f"{text.name} has no @data line; save the whole ARFF file again.")
        self.text = text
        self._top = head.count("\n", 0, data.end()) + 1
        attributes = _ATTRIBUTE.findall(head, 0, data.start())
        super().__init__(text.name, [_unquoted(name) for name, _ in attributes])
        texts = [i for i, (_, kind) in enumerate(attributes) if kind.lower().startswith("string")]
        nominal = {i: kind[1:] for i, (_, kind) in enumerate(attributes) if kind.startswith("{")}
        # A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
        zeros = dict.fromkeys(texts, "") | {i: _values(x)[0].strip("}") for i, x in nominal.items()}
        self._zeros = [zeros.get(index, "0") for index in range(len(attributes))]
        self.text_column = texts[0] if len(texts) == 1 else None
        self.label_column = min(nominal) if len(nominal) == 1 else None

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        for first, block in self.text.parsed(_whole_lines, log):
            lines = (_BEFORE_COMMENT.findall(x)[0].strip() for x in block.decode().split("\n"))
            rows = [self._row(x, n) for n, x in enumerate(lines, first) if x and n > self._top]
            yield [strings([row[index] for row in rows]) for index in wanted]

    def _row(self, line: str, number: int) -> list[str]:
        place = f"Line {number:,} of {self.name}"
        if re.search(r",\s*\{[\d. ]+\}$", line):
            raise InputError(f"{place} has a weight, which cannot be used; remove the weights.")
        if line.startswith("{"):
            given = {int(i): _unquoted(value) for i, value in _SPARSE_VALUE.findall(line)}
            row = [given.pop(index, zero) for index, zero in enumerate(self._zeros)]
            row += given.values()
        else:
            row = _values(line)
        if len(row) != len(self._zeros):
            fault = f"does not fit the {len(self._zeros)} attributes declared"
            raise InputError(f"{place} {fault}; check its quotes and commas.")
        return row


def _whole_lines(data: bytes, line: int, final: bool) -> tuple[tuple[int, bytes], int]:
    end = len(data) if final else data.rfind(b"\n") + 1
    return (line, data[:end].removesuffix(b"\n")), end


def _lines(block: bytes) -> ArrowArray:
    lines = pc.split_pattern(from_utf8([block]), "\n").flatten()
    return pc.ascii_rtrim(lines, "\r") if b"\r" in block else lines


def _values(line: str) -> list[str]:
    return list(map(_unquoted, _VALUE.findall(f",{line}")))


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPED.get(match[1], match[0]), value[1:-1])
    return "" if value == "?" else value
