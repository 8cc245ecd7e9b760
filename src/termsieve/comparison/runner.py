"""Running every unit of a grid, in threads or on Dask, and gathering the cells."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from operator import call
from typing import Any

from termsieve.comparison.cells import GridResult
from termsieve.comparison.checkpoint import Checkpoint, digest
from termsieve.comparison.grid import MAJORITY, MethodConfig, names_of
from termsieve.comparison.splits import SplitDataset
from termsieve.comparison.unit import Score, Unit, majority_score
from termsieve.streaming.cluster import Cluster
from termsieve.support.errors import counted
from termsieve.support.parallel import parallel_map, stage, thread_count, thread_limit
from termsieve.training.validation import Fold

log = logging.getLogger("termsieve")

Place = tuple[int, int, int]  # the numbers of a design, a split and a method
Corpus = tuple[SplitDataset, list[MethodConfig]]  # corpora may differ in how texts are prepared


def run_grid(
    designs: list[Corpus],
    measure: str,
    resume: str | os.PathLike[str] | None = None,
    cluster: Cluster | None = None,
) -> list[GridResult]:
    """Run every method on every split, except those that `resume` holds already."""
    checkpoint = None if resume is None else Checkpoint(resume)
    keys = _keys(designs, measure) if checkpoint else {}
    finished = checkpoint.finished if checkpoint else {}
    done = {place: finished[key] for place, key in keys.items() if key in finished}
    total = sum(len(design.splits) * len(configs) for design, configs in designs)
    if done:
        log.info("Resuming: %s of %s were finished.", f"{len(done):,}", counted(total, "step"))
    units = _units(designs, measure, thread_count())
    with stage("Comparing", total - len(done)) as advance:

        def note(place: Place, scores: list[Score]) -> None:
            done[place] = scores
            if checkpoint:
                checkpoint.add(keys[place], scores)
            advance(1)

        left = (entry for entry in units if entry[0] not in done)
        if cluster:
            for future in cluster.finished(cluster.map(call, _by_fold(left))):
                for place, scores in future.result():
                    note(place, scores)
        else:
            parallel_map(lambda entry: note(entry[0], entry[1]()), left)
    return [cell for t, design in enumerate(designs) for cell in _cells(t, *design, done)]


def _by_fold(units: Iterable[tuple[Place, Unit]]) -> list[Callable[[], Any]]:
    """Make one task of each fold's units, so that they share its counts on one worker."""
    folds: dict[Fold, dict[Place, Unit]] = {}
    for place, unit in units:
        folds.setdefault(unit.fold, {})[place] = unit
    return [partial(_run_fold, own) for own in folds.values()]


def _run_fold(units: dict[Place, Unit]) -> list[tuple[Place, list[Score]]]:
    with thread_limit(1):  # a worker has as many tasks at once as it has threads
        return [(place, unit()) for place, unit in units.items()]


def _units(designs: list[Corpus], measure: str, threads: int) -> Iterator[tuple[Place, Unit]]:
    """Order the units so that each thread starts on its own fold, and few folds are in memory."""
    splits = [(t, s) for t, (design, _) in enumerate(designs) for s in range(len(design.splits))]
    for first in range(0, len(splits), threads):
        wave = splits[first : first + threads]
        folds = {
            (t, s, reading): Fold(dataset, designs[t][0].splits[s])
            for t, s in wave
            for reading, dataset in designs[t][0].datasets.items()
        }
        for c, (t, s) in product(range(len(designs[0][1])), wave):
            config = designs[t][1][c]
            yield (t, s, c), Unit(folds[t, s, config.reading], config, measure)


def _keys(designs: list[Corpus], measure: str) -> dict[Place, str]:
    keys: dict[Place, str] = {}
    for t, (design, configs) in enumerate(designs):
        methods = [digest(config, measure) for config in configs]
        data = digest(
            design.texts,
            design.dataset.targets,
            design.dataset.groups,
            design.dataset.rows,
            design.dataset.times,
        )
        for s, split in enumerate(design.splits):
            rows = digest(data, split)
            keys |= {(t, s, c): digest(rows, method) for c, method in enumerate(methods)}
    return keys


def _cells(
    t: int, design: SplitDataset, configs: list[MethodConfig], done: dict[Place, list[Score]]
) -> Iterator[GridResult]:
    for c, (config, name) in enumerate(zip(configs, names_of(configs), strict=True)):
        for number, (classifier_config, k) in enumerate(product(config.classifiers, config.sizes)):
            scores = [done[t, s, c][number] for s in range(len(design.splits))]
            yield GridResult(design, config, classifier_config, k, scores, name)
    majority = [majority_score(Fold(design.dataset, split)) for split in design.splits]
    yield GridResult(design, None, None, None, majority, MAJORITY)
