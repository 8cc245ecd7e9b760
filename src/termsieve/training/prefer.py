"""Keeping an earlier model's terms, unless new ones are clearly better.

The earlier terms may have been chosen on the rows that validation holds out. So the trials here
only decide how much changes. Calibration, thresholds and the estimate never see those terms.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from termsieve.model.contents import ModelData
from termsieve.selectors.registry import is_nested
from termsieve.support.errors import counted, warn
from termsieve.support.memo import Memo
from termsieve.text.names import Look
from termsieve.text.settings import Preparation
from termsieve.training.candidates import allowed_terms, with_preferred
from termsieve.training.privacy import looks_of_terms, private_terms
from termsieve.training.settings import TrainSettings
from termsieve.training.trainer import SelectedTerms, Trainer, select_columns
from termsieve.training.trials import Trial, run_trial
from termsieve.training.validation import CrossValidation, Hyperparameters

log = logging.getLogger("termsieve")

_ADVANTAGE = 4  # a new term must gain this many times as much as an old one, or rank so much higher
_CLEARLY = 2  # standard errors
_FREE_CHANGE = 0.1  # the share of the old terms that may go without proof from validation
_LARGER_CHANGES = (0.2, 0.5, 1, 2, 5, 10, 20, 50)  # new terms per old term


class OldTerms:
    """The terms of `settings.prefer` that may stay, and selections that keep them."""

    def __init__(self, validation: CrossValidation, settings: TrainSettings) -> None:
        assert settings.prefer is not None
        self._validation = validation
        self._settings = settings
        self._pools = Memo()
        contents = settings.prefer.contents
        data = validation.data
        old = allowed_terms(contents.vocabulary, data.dataset, settings)
        is_kept = old.counts_in(data.dataset.corpus).sum(axis=0) > 0
        if not settings.rare_terms:
            is_ordinary = looks_of_terms(old, data.dataset) == Look.ORDINARY
            is_kept &= is_ordinary | ~private_terms(old, data.dataset)
        if _reading(contents.preparation) != _reading(settings.preparation):
            warn(
                "The preferred model prepares texts in another way, so only those of its terms "
                f"that still occur are kept: {is_kept.sum():,} of {len(contents.vocabulary):,}."
            )
        self._old = old.take(np.flatnonzero(is_kept))
        self._free = max(int(_FREE_CHANGE * len(self._old)), 1)

    def smallest_change(self, wanted: Hyperparameters) -> Hyperparameters:
        """Return the size and the way to select it, for rows that are too few to validate."""
        if len(self._old) == 0:
            return wanted
        size = len(self._old) if self._settings.k == "auto" else wanted.k
        return wanted._replace(k=size, select=partial(self._select, new=self._free))

    def least_change(self, chosen: Trial) -> Hyperparameters:
        """Return the smallest change that is not clearly worse than the trial without old terms."""
        for size, new in self._changes(chosen):
            select = partial(self._select, new=new)
            candidate = chosen.hyperparameters._replace(k=size, select=select)
            loss, error = run_trial(self._validation, candidate).gap(chosen)
            if loss - _CLEARLY * error <= self._settings.tolerance:
                return candidate
        warn("The preferred model's terms do clearly worse on these rows, so all are chosen anew.")
        return chosen.hyperparameters

    def _changes(self, chosen: Trial) -> Iterator[tuple[int, int]]:
        """Yield sizes, each with the most new terms among them. "auto" grows to hold more."""
        old = len(self._old)
        larger = {int(share * old) for share in _LARGER_CHANGES}
        steps = sorted(new for new in larger if self._free < new < chosen.terms)
        for new in [self._free, *steps] if old else ():
            if self._settings.k == "auto":
                yield old + new - self._free, new
            else:
                yield chosen.hyperparameters.k or chosen.terms, new

    def _select(self, trainer: Trainer, k: int | None, new: int) -> SelectedTerms:
        """Take the old terms, and up to `new` others that beat them; more if places are left."""
        forced = trainer.candidates.forced
        k = max(k or len(trainer.select(None)), forced)
        ranked = self._ranked(trainer, k)
        terms = ranked.vocabulary.identities()
        old = self._old.identities()
        leading = set(terms)
        known = set(old)
        fresh = [at for at, term in enumerate(terms) if term not in known]
        needed = max(k - len(old), new + sum(at < forced for at in fresh))
        taken = np.setdiff1d(np.arange(len(terms)), fresh[needed:])
        rest = np.flatnonzero([term not in leading for term in old])[: k - len(taken)]
        return SelectedTerms(
            ranked.vocabulary.take(taken) + self._old.take(rest),
            np.append(ranked.scores[taken], np.zeros(len(rest))),
            rows=ranked.rows,
            private=np.flatnonzero(np.isin(taken, ranked.private)),
        )

    def _ranked(self, trainer: Trainer, k: int) -> SelectedTerms:
        """Return the method's best k terms, when the old ones have an advantage."""
        data = trainer.data
        settings = trainer.settings
        if settings.method.screens:  # the search then adds only what the old terms lack
            pool = self._pools.get(trainer, lambda: data.candidates(settings, k))
            found = with_preferred(pool, self._old, data.dataset, _ADVANTAGE)
            task = data.selection_task(found, settings)
            selection = select_columns(found, task, settings, k)
            columns, scores = selection.columns, selection.scores
            is_private = np.zeros(0) if found.private is None else found.private[columns]
            vocabulary = found.vocabulary.take(columns)
            private = np.flatnonzero(is_private)
            return SelectedTerms(vocabulary, scores, rows=len(task.targets), private=private)
        if not is_nested(settings.method, settings.method_options):
            return trainer.select(k).first(k)
        wider = Trainer(data, settings, _ADVANTAGE * k)
        known = set(self._old.identities())
        terms = wider.select(_ADVANTAGE * k)
        is_old = np.array([term in known for term in terms.vocabulary.identities()], bool)
        ranks = np.arange(1, len(terms) + 1) / np.where(is_old, _ADVANTAGE, 1)
        ranks[: wider.candidates.forced] = 0
        columns = np.sort(np.argsort(ranks, kind="stable")[:k])
        return SelectedTerms(terms.vocabulary.take(columns), terms.scores[columns], rows=terms.rows)


def with_old_targets(settings: TrainSettings, classes: list[Any]) -> TrainSettings:
    """Give the settings the preferred model's targets, unless they have their own.

    Warn of what that model was trained with, and its file cannot hand on.
    """
    assert settings.prefer is not None
    old = settings.prefer.contents
    about = old.about
    if about.banned and not settings.ban:
        warn(
            f"The preferred model was trained with {counted(about.banned, 'ban')}, which its file "
            "does not list; give --ban again, or those terms may come back."
        )
    goals = settings.goals
    if old.scope and not goals.out_of_scope:
        warn("The preferred model learned out-of-scope texts; give --out-of-scope again.")
    if goals.min_precision or goals.min_recall or goals.min_accuracy:
        return settings
    names = set(map(str, classes))
    kept = replace(
        goals,
        min_precision={name: p for name, p in about.min_precision.items() if name in names},
        min_recall={name: r for name, r in about.min_recall.items() if name in names},
        min_accuracy=about.min_accuracy,
    )
    if kept != goals:
        log.info("Keeping the preferred model's targets; give others to replace them.")
    elif not goals and not old.scope and (old.rule.min_confidence or _has_class_thresholds(old)):
        warn("The preferred model has thresholds, but not their targets; give those again.")
    return replace(settings, goals=kept)


def _has_class_thresholds(model: ModelData) -> bool:
    return model.rule.labels == "one" and bool(model.rule.thresholds)


def _reading(preparation: Preparation) -> Preparation:
    return structs.replace(preparation, fields=())
