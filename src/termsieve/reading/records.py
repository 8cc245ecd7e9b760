"""The reader for JSON and JSON Lines, and nested records as columns with dotted names."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from termsieve.reading import limits
from termsieve.reading.files import TextFile
from termsieve.reading.header import Top, find_top
from termsieve.reading.names import LABEL_NAMES, is_common_name, name_rank, split_part
from termsieve.reading.options import ReadOptions
from termsieve.reading.shapes import as_list, chosen_in
from termsieve.reading.table import Columns, Log, Table, listed
from termsieve.support.arrays import ArrowArray
from termsieve.support.arrow import optional_strings, string_lists, strings
from termsieve.support.errors import InputError

Record = dict[str, Any]

_FIRST_KEY = rb'\{\s*+"(?:[^"\\]++|\\.)*+"\s*+:'
_FIRST_ITEM = rb'"(?:[^"\\]++|\\.)*+"\s*+[,\]]\s*+(?:["\d\[\],]|null|\Z)'
_DECODER = json.JSONDecoder(strict=False)
_ITEM = re.compile(r"[^\s,\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Objects that name their own value: turns of a chat, Label Studio's results, a model's scores.
_NAMED_VALUES = {"role": "content parts", "from": "value", "from_name": "value", "label": "score"}
_QUESTION = re.compile(r".+\.(user|human)(\.text)?")
_ANSWER = re.compile(r".+\.(assistant|gpt|model\.text)(\.text)?|annotations\.result\.[^.]+")


class RecordTable(Table):
    """A table whose rows may be nested. In a chat, the question is labelled by the reply."""

    def __init__(self, name: str, header: Sequence[str], width: int = 0) -> None:
        super().__init__(name, header, width)
        texts = [index for index, name in enumerate(header) if _QUESTION.fullmatch(name)]
        labels = [index for index, name in enumerate(header) if _ANSWER.fullmatch(name)]
        is_named = any(name_rank(name, LABEL_NAMES) in (0, 1) for name in header)
        patterns = header.index("patterns") if "patterns" in header and is_named else None
        self.text_column = texts[0] if texts and labels else patterns
        self.label_column = labels[0] if len(labels) == 1 and not is_named else None

    def _column(self, values: list[Any], log: Log) -> ArrowArray:
        with suppress(UnicodeEncodeError, AttributeError):
            return strings(values)

        def text(value: Any) -> str:
            cell, halves = _SURROGATE.subn("\ufffd", _as_text(value))
            log.add("Read half a surrogate pair as U+FFFD, in {}.", self.name, halves > 0, "value")
            return cell

        values = [None if value != value else value for value in values]  # NaN is a gap
        if list not in map(type, values):
            return optional_strings([None if value is None else text(value) for value in values])
        return string_lists([None if v is None else list(map(text, as_list(v))) for v in values])


class JsonTable(RecordTable):
    """A JSON or JSON Lines file."""

    start = re.compile(rb"\s*+(?:(?:\[\s*+)*+%s|(?:\[\s*+)++%s)" % (_FIRST_KEY, _FIRST_ITEM))

    def __init__(self, text: TextFile, start: bytes, request: ReadOptions) -> None:
        self.text = text
        self.top = Top()
        # A list of lists or records, as opposed to lines that each hold a short list.
        self.is_array = bool(re.match(rb"\s*+\[(?![^\[{\n][^\n]*\]\s*\n\s*\[)", start))
        blocks = self._values(Log())
        sample = next(blocks, [])
        self.wrapped = len(sample) == 1 and not (self.is_array or next(blocks, None))
        self.wrapped &= text.file.suffix not in (".jsonl", ".ndjson")
        sample = unwrapped(sample[0]) if self.wrapped else sample
        if all(isinstance(row, list) and row for row in sample):  # rows, perhaps under a header
            rows = [[_whole(str(cell)) for cell in row] for row in sample[: limits.SAMPLE_ROWS]]
            self.top = find_top(rows, request)
        records = list(map(as_record, sample))
        keys = dict.fromkeys(chain.from_iterable(records))
        # An empty list of objects is no column beside the fields of those objects.
        holders = {key.rpartition(".")[0] for key in keys}
        keys = {k: None for k in keys if k not in holders or any(r.get(k) for r in records)}
        # A field that is asked for may first appear further on.
        missing = set(request.asked_columns) - keys.keys()
        for values in self._values(Log()) if missing and not self.wrapped else ():
            keys |= dict.fromkeys(sorted(missing & set().union(*map(as_record, values))))
        self.keys = list(keys)
        super().__init__(text.name, self.top.header or list(map(_whole, keys)), len(keys))

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        keys = [self.keys[index] for index in wanted]
        above = len(self.top)
        seen = {key.partition(".")[0] for key in self.keys}.union(self.keys)
        self.top.report(self.name, log)
        for values in self._values(log):
            rows = (unwrapped(values[0]) if self.wrapped else values)[above:]
            above = 0
            if set(map(type, rows)) != {dict} or any("." in key for key in keys):
                rows = list(map(as_record, rows))
            if late := {key.partition(".")[0] for key in set().union(*rows)} - seen:
                event = f"{listed(sorted(late))} appeared only after the first rows"
                log.about(self.name, f"{event}; name it with --text or --label to read it")
                seen |= late
            # Records with keys of their own would make a square table of gaps.
            size = limits.BATCH_CELLS // len(keys) + 1
            for part in (rows[start : start + size] for start in range(0, len(rows), size)):
                yield [self._column([row.get(key) for row in part], log) for key in keys]

    def _values(self, log: Log) -> Iterator[list[Any]]:
        """Yield the items of one array, or values that follow one another, a block at a time."""
        opened = not self.is_array

        def parse(data: bytes, line: int, final: bool) -> tuple[list[Any], int]:
            nonlocal opened
            with suppress(msgspec.DecodeError, RecursionError):
                if not self.is_array and data.endswith(b"\n"):
                    return msgspec.json.Decoder().decode_lines(data), len(data)
            # The json module also takes NaN and raw line breaks, and stops where a value ends.
            text = data.decode()
            values = []
            start = 0 if opened else text.find("[") + 1
            opened = True
            try:
                while (item := _ITEM.search(text, start)) or self.is_array:  # which must end
                    value, start = _DECODER.raw_decode(text, item.start() if item else len(text))
                    values.append(value)
            except (RecursionError, ValueError) as error:
                if final and not (self.is_array and text[start:].strip(" \t\r\n,") == "]"):
                    line += text.count("\n", 0, getattr(error, "pos", start))
                    reason = getattr(error, "msg", "nested too deeply, or a number too long")
                    fault = f"Line {line:,} of {self.text.name} is not valid JSON ({reason})"
                    raise InputError(f"{fault}; fix it or save it again.") from error
            return values, len(data) - len(text[start:].encode())

        return filter(None, self.text.parsed(parse, log))


def _whole(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or value != value else str(value)


def as_record(value: Any) -> Record:
    """Return a value as a row. A list's items get numbers."""
    if isinstance(value, list):
        value = {str(number): item for number, item in enumerate(value, 1)}
    return flattened(value) if isinstance(value, dict) else {} if value is None else {"text": value}


def flattened(record: Record, depth: int = 0) -> Record:
    """Give nested fields dotted names. A list of objects gives a list for each of their fields."""
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and list(value) == ["choices"]:
            value = value["choices"]
        elif isinstance(value, list) and len(value) == 1 and chosen_in(value[0]):
            value = _as_text(value)  # which stays one column, as it does in that tool's CSV
        elif key == "annotations" and isinstance(value, list):
            is_studio = all(type(x) is dict and type(x.get("result")) is list for x in value)
            value = _agreed(value) if is_studio else value
        if depth > 8 or set(map(type, items := as_list(value))) != {dict}:
            flat[key] = value
            continue
        for item in items:
            pairs = ((k, v) for k in item.keys() & _NAMED_VALUES for v in _NAMED_VALUES[k].split())
            named = next(({str(item[k]): item[v]} for k, v in pairs if v in item), item)
            for field, inner in flattened(item if item is value else named, depth + 1).items():
                # Of a model's replies, all but the last are examples in its prompt.
                adds = (name := f"{key}.{field}") in flat and field not in ("assistant", "gpt")
                flat[name] = as_list(flat[name]) + as_list(inner) if adds else inner
    return flat


def _agreed(annotations: list[Record]) -> list[Record]:
    """Return Label Studio's annotations that count, with the votes of each control added up."""
    kept = [each for each in annotations if not each.get("was_cancelled")]
    kept = [each for each in kept if each.get("ground_truth")] or kept
    answers = defaultdict(list)
    rest = []
    for annotation in kept:
        results = [result for result in annotation["result"] if isinstance(result, dict)]
        for result in (choices := [each for each in results if chosen_in(each.get("value"))]):
            answers[result.get("from_name")].append(set(map(_as_text, chosen_in(result["value"]))))
        rest.append(annotation | {"result": [each for each in results if each not in choices]})
    for control, each in answers.items():
        votes = Counter(sorted(chain.from_iterable(each)))
        shares = {label: count / len(each) for label, count in votes.items()}
        rest.append({f"result.{control}": _as_text(shares) if len(shares) > 1 else min(shares)})
    return rest


def unwrapped(value: Any) -> list[Any]:
    """The rows in a file that is one object."""
    if not isinstance(value, dict) or not value:
        return as_list(value)
    lists = {key: item for key, item in value.items() if isinstance(item, list)}
    if "columns" in lists and "data" in lists and all(type(r) is list for r in value["data"]):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    if any(isinstance(item, str) and key.lower() == "text" for key, item in value.items()):
        return [value]
    splits = {k: part for k in value if (part := split_part(k)) and type(value[k]) in (list, dict)}
    if len(set(splits.values())) > 1 or len(splits) == len(value):
        rows = ((part, row) for key, part in splits.items() for row in unwrapped(value[key]))
        return [{**as_record(row), "split": part} for part, row in rows]
    parts = {key: rows for key, rows in lists.items() if rows and type(rows[0]) in (list, dict)}
    by_column = any(map(is_common_name, value)) and len(set(map(len, lists.values()))) < 2
    if by_column and len(lists) == len(value) > 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    fields = [set(as_record(rows[0])) for rows in parts.values()]
    if fields[1:] and set.intersection(*fields):  # a list for each class
        return [{"part": key, **as_record(row)} for key, rows in parts.items() for row in rows]
    if parts:  # the longest has the rows, or intents with a list of "patterns" each
        found = map(as_record, longest := max(parts.values(), key=len))
        split = [r | {"patterns": x} for r in found for x in as_list(r.get("patterns", []))]
        return split or longest
    if len(lists) == len(value):
        return [{"text": text, "label": key} for key, texts in lists.items() for text in texts]
    if all(isinstance(item, dict) for item in value.values()):
        inner = dict.fromkeys(chain.from_iterable(value.values()))
        if by_column or all(map(str.isdecimal, inner)):  # what pandas writes by default
            return [{key: column.get(row) for key, column in value.items()} for row in inner]
        return list(value.values()) if len(value) > 1 else unwrapped(*value.values())
    return [value]
