"""What a data set holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.counts.targets import encode_labelled
from termsieve.diagnostics.checks import data_warnings, markup
from termsieve.reading import Batch, ReadOptions, Source
from termsieve.streaming.batches import Batches, LabelledBatch
from termsieve.streaming.sampling import ClassCounts, Sampling
from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.errors import InputError
from termsieve.support.hashing import hash_column
from termsieve.support.memory import MemoryCost
from termsieve.text.preparing import prepare
from termsieve.training.data import Dataset, dataset_of
from termsieve.training.defaults import FOLDS
from termsieve.training.settings import make_settings
from termsieve.training.trainer import TrainingData
from termsieve.training.tuning import tune
from termsieve.training.validation import OutOfFold
from termsieve.workflows.files import Resources, streamed
from termsieve.workflows.unused_columns import advice_on_columns

_COST = MemoryCost(each_byte=12, each_row=400)
_JUDGED_ROWS = 5000
_MOST_HASHES = 1 << 20
_SAMPLE_ROOM = 300_000_000  # plenty to find a term that gives a class away
_SEEN_IN_A_SAMPLE = ("giveaway", "small_classes", "markup")


def inspect_data(
    paths: Sequence[str], read_options: ReadOptions, resources: Resources
) -> dict[str, Any]:
    """Return the counts of rows and labels, and the warnings about the data."""
    budget = resources.budget
    with streamed(paths, read_options, resources) as (files, cluster):
        data = None if cluster else files.read_within(budget.most_text(_COST))
        if data is not None and budget.holds(_COST, len(data), data.texts.nbytes):
            found = _of_whole(data, files)
        else:
            found = _of_stream(Batches.of_files(files, budget, cluster))
        multilabel = files.multilabel
    labels = found.pop("labels")
    return {
        "rows": found.pop("rows"),
        "labels": dict(sorted(labels.items(), key=lambda item: (-item[1], item[0]))),
        "text_column": " + ".join(files.text_columns),
        "label_column": files.label_column,
        "multilabel": multilabel,
    } | found


def _of_whole(data: Batch, files: Source) -> dict[str, Any]:
    assert data.labels is not None
    uses = pc.list_flatten(data.labels) if files.multilabel else data.labels.drop_null()
    labels = Counter({c["values"]: c["counts"] for c in pc.value_counts(uses).to_pylist()})
    warnings = _warnings(data, files) if labels else []
    return {
        "rows": len(data),
        "labels": labels,
        "unlabelled": data.labels.null_count,
        "empty_texts": _empty(data.texts),
        "repeats": len(data) - pc.count_distinct(data.texts).as_py(),
        "near_duplicates": sum(w["count"] for w in warnings if w["kind"] == "near_duplicates"),
        "warnings": warnings,
    }


def _empty(texts: ArrowArray) -> int:
    return int(pc.sum(pc.match_substring_regex(texts, r"^\s*$"), min_count=0).as_py())


def _warnings(data: Batch, files: Source) -> list[dict[str, Any]]:
    """Run the checks. Unlike training, they need no more than one class."""
    targets, labelled = encode_labelled(data.labels)
    rows = np.flatnonzero(labelled)
    dataset = replace(dataset_of(data.texts, targets, rows, prepare()), file_rows=data.rows)
    is_test = np.zeros(len(rows), bool) if data.is_test is None else data.is_test[rows]
    shared = is_test & np.isin(dataset.groups, dataset.groups[~is_test])
    found = [*data_warnings(dataset, dataset.positions[shared], FOLDS), *markup(dataset)]
    return found + _on_columns(dataset.take(np.flatnonzero(~is_test)), files)


def _on_columns(dataset: Dataset, files: Source) -> list[dict[str, Any]]:
    """Judge the unused columns beside a quick model of some rows."""
    if len(dataset.targets.classes) < 2:
        return []
    some = np.random.default_rng(0).permutation(len(dataset))[:_JUDGED_ROWS]
    sample = dataset.alone(some)

    def validate() -> OutOfFold | None:
        settings = make_settings(k=1000, whole_words=True, classifier_options={"penalty": 0.15})
        try:
            return tune(TrainingData(sample), settings).held_out
        except InputError:  # such as texts without words
            return None

    return advice_on_columns(sample, files, validate)


@dataclass(frozen=True)
class _Survey:
    class_counts: ClassCounts
    empty: int
    hashes: Array  # the lowest of the texts', each once

    @property
    def size(self) -> int:
        return len(self.hashes)

    @classmethod
    def of(cls, rows: LabelledBatch) -> "_Survey":
        texts = pa.concat_arrays([rows.texts, rows.unlabelled])
        return cls(
            ClassCounts.of(replace(rows, is_test=None)), _empty(texts), hash_column(texts, 0)
        )

    @classmethod
    def merged(cls, summaries: Sequence["_Survey"]) -> "_Survey":
        hashes = np.sort(np.concatenate([each.hashes for each in summaries]))
        hashes = hashes[np.diff(hashes, prepend=~hashes[:1]) != 0][:_MOST_HASHES].copy()
        class_counts = ClassCounts.merged([each.class_counts for each in summaries])
        return cls(class_counts, sum(each.empty for each in summaries), hashes)


def _of_stream(data: Batches) -> dict[str, Any]:
    survey = data.map_reduce("Counting rows", _Survey.of)
    survey = survey or _Survey(ClassCounts(), 0, np.zeros(0, np.uint64))
    class_counts, distinct = survey.class_counts, len(survey.hashes)
    rows, estimated = class_counts.rows + class_counts.unlabelled, distinct == _MOST_HASHES
    if estimated:  # hashes fall evenly, so the lowest ones tell how many there are
        distinct = min(rows, round((distinct - 1) * 2.0**64 / float(survey.hashes[-1])))
    return {
        "rows": rows,
        "labels": class_counts.class_rows,
        "unlabelled": class_counts.unlabelled,
        "empty_texts": survey.empty,
        "repeats": rows - distinct,
        "repeats_estimated": estimated,
        "near_duplicates": None,  # a sample seldom holds both texts of a pair
        "warnings": _sample_warnings(data, class_counts) if class_counts.class_rows else [],
    }


def _sample_warnings(data: Batches, class_counts: ClassCounts) -> list[dict[str, Any]]:
    sampling = Sampling(0, _COST, min(data.budget.room, _SAMPLE_ROOM), class_counts)
    sample = data.map_reduce("Drawing a sample", sampling.draw)
    if not sample:
        return []
    targets = replace(sample.targets, weights=np.ones(len(sample))).without_empty_classes()
    dataset = dataset_of(sample.contents, targets, np.arange(len(sample)), prepare())
    opening = f"In a sample of {len(sample):,} distinct rows: "
    return [
        found | {"message": opening + found["message"]}
        for found in [*data_warnings(dataset, np.zeros(0, int), FOLDS), *markup(dataset)]
        if found["kind"] in _SEEN_IN_A_SAMPLE
    ]
