"""Training with or without a teacher, and collecting the unlabelled texts for it.

The package `teaching` is imported only when there is a teacher.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from termsieve.model.contents import Metadata
from termsieve.support.errors import InputError, counted, warn
from termsieve.support.memory import MemoryBudget
from termsieve.text.inputs import as_texts
from termsieve.training.settings import TrainSettings
from termsieve.training.train import TrainResult, estimated, train
from termsieve.training.trainer import TrainingData

if TYPE_CHECKING:
    from termsieve.streaming.batches import LabelledBatch
    from termsieve.teaching.pool import Pool


def train_or_teach(
    data: TrainingData,
    settings: TrainSettings,
    budget: MemoryBudget,
    unlabelled: Iterable[Any] | None = None,
    estimate: bool = False,
) -> TrainResult:
    """Train, with the teacher if the settings name one. `unlabelled` gives columns of texts."""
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
    pool = _own_pool(data, settings.seed)
    for column in unlabelled or ():
        pool = Pool.merged([pool, Pool.of(as_texts(column), settings.seed)])
    result = teach(data, settings, find_encoder(settings.teacher), pool, budget)
    return estimated(result) if estimate else result


def texts_in(paths: Sequence[str], about: Metadata) -> Iterator[Any]:
    """Yield the texts of files batch by batch, from the training data's columns if they can."""
    from termsieve.reading import ReadOptions
    from termsieve.workflows.files import opened

    with opened(paths, ReadOptions(labelled=False), about) as files:
        for batch in files.batches():
            yield batch.texts


def _own_pool(data: TrainingData, seed: int) -> "Pool":
    """Draw from the training data's rows that have no label."""
    from termsieve.teaching.pool import Pool

    if (rows := data.dataset.unlabelled) is not None:
        return Pool.of(data.dataset.texts.take(rows), seed)
    from termsieve.streaming.training_data import SampledData

    assert isinstance(data, SampledData)
    found = data.batches.map_reduce("Drawing unlabelled rows", partial(_batch_pool, seed))
    return found or Pool.merged([])


def _batch_pool(seed: int, batch: "LabelledBatch") -> "Pool":
    from termsieve.teaching.pool import Pool

    return Pool.of(as_texts(batch.unlabelled), seed)
