"""Loading labelled data for training: all of it if it fits the memory budget, or else a sample.

Readers and streaming are imported only when they are needed, so that fitting a list stays light.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from termsieve.model.contents import UNKNOWN, Metadata
from termsieve.support.arrays import is_dask
from termsieve.support.errors import InputError, warn
from termsieve.support.memory import MemoryBudget
from termsieve.text.inputs import with_fields
from termsieve.training.data import Dataset, read_dataset
from termsieve.training.settings import TrainSettings, threads_that_fit, training_cost
from termsieve.training.splits import Split
from termsieve.training.trainer import TrainingData
from termsieve.training.validation import Fold

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions, Source
    from termsieve.streaming.sampling import ClassCounts
    from termsieve.support.arrays import Array
    from termsieve.workflows.files import Resources

_SHARE_OF_A_FIT = 0.25  # of the memory that a search among the same rows takes


@contextmanager
def load_files(
    paths: Sequence[str],
    read_options: "ReadOptions",
    settings: TrainSettings,
    resources: "Resources",
) -> Iterator[tuple[TrainingData, "Source"]]:
    """Load files. They stay open inside the block."""
    from termsieve.streaming.batches import Batches
    from termsieve.streaming.training_data import SampledData, count_classes
    from termsieve.workflows.counts import sort_out
    from termsieve.workflows.files import streamed

    if saved := sort_out(paths)[0]:
        raise InputError(f"{saved[0]} holds counts, and training needs texts; give those instead.")
    budget = resources.budget
    with streamed(paths, read_options, resources) as (files, cluster):
        data = None if cluster else load_whole(files, settings, budget)
        if data is None:
            batches = Batches.of_files(files, budget, cluster)
            totals = count_classes(batches, settings.seed)
            if cluster and _would_fit(totals, settings, budget):
                data = load_whole(files, settings, budget)
            data = data or SampledData(batches, totals, settings, _metadata(files))
        yield data, files


def load_whole(
    files: "Source", settings: TrainSettings, budget: MemoryBudget
) -> TrainingData | None:
    """Read open files into memory, or return None if training on them would not fit."""
    from termsieve.streaming.batches import soft_labels_of

    batch = files.read_within(budget.most_text(training_cost(settings, 0)))
    if batch is None:
        return None
    assert batch.labels is not None
    classes = len((batch.labels.flatten() if files.multilabel else batch.labels).unique())
    if not budget.holds(training_cost(settings, classes), len(batch), batch.texts.nbytes):
        return None
    labels = soft_labels_of(batch) or batch.labels
    texts = with_fields(batch.texts, batch.fields)
    dataset = _read(settings, texts, labels, groups=batch.groups, times=batch.times)
    dataset = replace(dataset, file_rows=batch.rows)
    return _in_memory(dataset, settings, budget, _metadata(files), batch.is_test)


def load_columns(
    columns: list[Any],
    settings: TrainSettings,
    budget: MemoryBudget,
    fields: Mapping[str, Any] | None = None,
    times: Any = None,
) -> TrainingData:
    """Load texts, labels, weights and groups, as `TermClassifier.fit` takes them."""
    if not is_dask(columns[0]):
        columns = [
            with_fields(columns[0], fields or {}),
            *(list(c) if isinstance(c, Iterator) else c for c in columns[1:]),
        ]
        if data := _columns_whole(columns, times, settings, budget):
            return data
    from termsieve.streaming.batches import Batches
    from termsieve.streaming.training_data import SampledData, count_classes

    batches = Batches.of_columns([*columns, times], budget, fields)
    totals = count_classes(batches, settings.seed)
    if batches.cluster and _would_fit(totals, settings, budget):
        import dask

        columns, fields, times = dask.compute(columns, fields, times)
        return load_columns(columns, settings, budget, fields, times)
    return SampledData(batches, totals, settings, UNKNOWN)


def _columns_whole(
    columns: list[Any], times: Any, settings: TrainSettings, budget: MemoryBudget
) -> TrainingData | None:
    texts, labels, weights, groups = columns
    if not budget.holds(training_cost(settings, 0), len(texts), texts.size):
        return None
    if times is not None:
        from termsieve.support.dates import as_times

        times = as_times(times, name="time")
    dataset = _read(settings, texts, labels, sample_weight=weights, groups=groups, times=times)
    cost = training_cost(settings, len(dataset.targets.classes))
    if not budget.holds(cost, len(texts), texts.size):
        return None
    return _in_memory(dataset, settings, budget)


def _read(settings: TrainSettings, texts: Any, labels: Any, **columns: Any) -> Dataset:
    return read_dataset(
        texts,
        labels,
        settings.starting_preparation(),
        keep_unlabelled=settings.teacher is not None,
        find_identifiers=settings.finds_identifiers,
        **columns,
    )


def _in_memory(
    dataset: Dataset,
    settings: TrainSettings,
    budget: MemoryBudget,
    metadata: Metadata = UNKNOWN,
    is_test: "Array | None" = None,
) -> TrainingData:
    data = _split_off(dataset, metadata, is_test)
    size = dataset.texts.size
    if settings.method.screens and settings.teacher is None and data.sample:
        size = int(size * (len(data.sample.dataset) / len(data.dataset) + _SHARE_OF_A_FIT))
    cost = training_cost(settings, len(dataset.targets.classes))
    data.threads = threads_that_fit(budget, cost, len(dataset.texts), size)
    return data


def _split_off(dataset: Dataset, metadata: Metadata, is_test: "Array | None") -> TrainingData:
    if is_test is None or not (is_test := is_test[dataset.rows]).any():
        return TrainingData(dataset.in_fixed_order(), metadata)
    if is_test.all():
        raise InputError("Every labelled row is marked for testing; mark some for training.")
    test = Fold(dataset, Split.of(is_test))
    # Later rows repeat earlier ones as new texts will.
    if dataset.times is None and (shared := len(test.shared_rows)):
        warn(f"Of the test rows, {shared:,} share a text or a group with a training row.")
    return TrainingData(dataset.alone(test.split.training), metadata, test=test)


def _would_fit(totals: "ClassCounts", settings: TrainSettings, budget: MemoryBudget) -> bool:
    cost = training_cost(settings, len(totals.class_rows))
    return budget.holds(cost, totals.rows, totals.text_bytes)


def _metadata(files: "Source") -> Metadata:
    return Metadata(
        text_columns=files.text_columns,
        label_column=files.label_column,
        label_separator=files.label_separator,
        time_column=files.time_column,
    )
