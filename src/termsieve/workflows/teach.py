"""Training with or without a teacher, and collecting the unlabelled texts for it.

The package `teaching` is imported only when there is a teacher.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from termsieve.counts.targets import encode_labelled
from termsieve.diagnostics.checks import markup
from termsieve.model.contents import Metadata
from termsieve.support.arrays import is_dask
from termsieve.support.errors import InputError, counted, warn
from termsieve.support.memory import MemoryBudget
from termsieve.support.names import label_key
from termsieve.text.inputs import as_texts, fields_of, with_fields
from termsieve.training.prefer import with_old_targets
from termsieve.training.settings import TrainSettings
from termsieve.training.train import TrainResult, estimated, train
from termsieve.training.trainer import TrainingData

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions
    from termsieve.teaching.pool import Pool


def train_or_teach(
    data: TrainingData,
    settings: TrainSettings,
    budget: MemoryBudget,
    unlabelled: Iterable[Any] | None = None,
    estimate: bool = False,
) -> TrainResult:
    """Train, with the teacher if the settings name one. `unlabelled` gives columns of texts."""
    for finding in () if data.dataset.preparation.strip_markup else markup(data.dataset):
        warn(finding["message"])
    if settings.teacher is None:
        if unlabelled is not None:
            raise InputError("Unlabelled texts need a teacher; name one, such as english or self.")
        return train(data, settings, estimate)
    from termsieve.teaching.encoders import find_encoder
    from termsieve.teaching.pool import Pool
    from termsieve.teaching.teach import teach

    if (rows := data.row_counts()[0]) > 2 * len(data.dataset):
        warn(f"Teaching needs the {counted(rows, 'labelled row')} in memory, so it was left out.")
        return train(data, settings, estimate)
    if settings.prefer:
        settings = with_old_targets(settings, data.dataset.targets.classes.tolist())
    own = data.draw_from_unlabelled(partial(Pool.of, seed=settings.seed))
    pool = _drawn(own or Pool.merged([]), unlabelled or (), settings.seed)
    result = teach(data, settings, find_encoder(settings.teacher), pool, budget)
    return estimated(result) if estimate else result


def start_without_labels(
    columns: Iterable[Any], about: Metadata, settings: TrainSettings, budget: MemoryBudget
) -> TrainResult:
    """Train from the descriptions of the classes, and from columns of texts that have no labels."""
    from termsieve.teaching.encoders import find_encoder
    from termsieve.teaching.pool import Pool
    from termsieve.teaching.teach import teach_from_descriptions

    encoder = find_encoder(settings.teacher)
    pool = _drawn(Pool.merged([]), columns, settings.seed)
    if fields_of(pool.texts):
        warn("Only labels can tell what a field's values mean, so this model has no fields.")
        pool = replace(pool, texts=as_texts(pool.texts.tolist()))
    return teach_from_descriptions(about, settings, encoder, pool, budget)


def start_from_files(
    paths: Sequence[str],
    unlabelled: Sequence[str],
    read_options: "ReadOptions",
    settings: TrainSettings,
    budget: MemoryBudget,
) -> TrainResult:
    """`start_without_labels` for files."""
    from termsieve.workflows.files import opened

    with opened(paths, _without_labels(read_options)) as files:
        about = Metadata(text_columns=files.text_columns)
        own = (with_fields(batch.texts, batch.fields) for batch in files.batches())
        more = texts_in(unlabelled, about) if unlabelled else ()
        return start_without_labels(chain(own, more), about, settings, budget)


def has_labels(labels: Any) -> bool:
    """Return whether a Python caller's `y` has any label."""
    if labels is None:
        return False
    return is_dask(labels) or isinstance(labels, Iterator) or bool(encode_labelled(labels)[1].any())


def files_have_labels(
    paths: Sequence[str], read_options: "ReadOptions", described: Iterable[Any]
) -> bool:
    """Return whether the files have labels, beside descriptions of these classes.

    They do if a column that is asked for as the label, or has such a name, is not blank; or if
    another column names a described class. Standard input is read only once, so it must be told.
    """
    from termsieve.reading import open_data
    from termsieve.reading.names import LABEL_NAMES, name_rank

    asked = read_options.label_columns
    if read_options.label_file or "-" in paths:
        return bool(read_options.label_file or asked)
    classes = {label_key(str(label)) for label in described}
    with open_data(paths, replace(_without_labels(read_options), keep=asked)) as files:
        # The column `prediction`, which `suggest` writes, holds no labels.
        used = {*files.text_columns, *files.field_names, "prediction"}
        columns = [name for part in files.parts for name in part.table.columns if name not in used]
        for name in files.kept_names if asked else dict.fromkeys(columns):
            is_label = asked or name_rank(name, LABEL_NAMES) == 0
            for batch in files.batches() if files.keep_if_present(name) else ():
                cells = batch.kept[name].unique().drop_null().to_pylist()
                values = set(map(label_key, cells)) - {""}
                if values & classes or (values and is_label):
                    return True
    return False


def texts_in(paths: Sequence[str], about: Metadata) -> Iterator[Any]:
    """Yield the texts of files batch by batch, from the training data's columns if they can."""
    from termsieve.reading import ReadOptions
    from termsieve.workflows.files import opened

    with opened(paths, ReadOptions(labelled=False), about) as files:
        for batch in files.batches():
            yield batch.texts


def _without_labels(read_options: "ReadOptions") -> "ReadOptions":
    return replace(read_options, labelled=False, label=None, classes=None, time=False)


def _drawn(pool: "Pool", columns: Iterable[Any], seed: int) -> "Pool":
    """Draw from further columns of texts too."""
    for column in columns:
        pool = pool.merged([pool, pool.of(as_texts(column), seed)])
    return pool
