"""What changed between two models: their terms, their settings, and their answers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from termsieve.counts.targets import Targets, encode_labelled
from termsieve.model.decisions import by_text
from termsieve.model.model import Model, as_model
from termsieve.model.scoring import Matches
from termsieve.report.changes import changes_text
from termsieve.support.arrays import Array, python_values
from termsieve.support.errors import InputError, check_name
from termsieve.support.frames import as_frame
from termsieve.support.names import label_key
from termsieve.text.frames import frame_texts
from termsieve.text.inputs import Texts, shown, with_fields
from termsieve.text.settings import Field

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions
    from termsieve.support.memory import MemoryBudget


class TermChange(NamedTuple):
    """A term's weight for one class in each model; None where a model lacks the term."""

    term: str
    kind: str
    label: Any
    old_weight: float | None
    new_weight: float | None


class Flip(NamedTuple):
    """A text that the two models answer differently. None stands for no answer, or no label."""

    row: int  # from 1
    old: Any
    new: Any
    old_confidence: float | None  # with several labels, that of the likeliest
    new_confidence: float | None
    label: Any
    text: str


@dataclass
class ModelDiff:
    """The result of `diff`. Printing it gives the summary of `termsieve diff`."""

    old_terms: int
    new_terms: int
    gained: list[TermChange]  # strongest first
    lost: list[TermChange]
    changed: list[TermChange]  # largest change first
    classes_gained: list[Any]
    classes_lost: list[Any]
    settings: dict[str, tuple[Any, Any]]  # those that differ: the old and the new value
    flips: list[Flip] = field(default_factory=list)  # in the order of the rows
    # Of the texts: all, labelled, right with each model, and those that the new one fixed or broke.
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def shared_terms(self) -> int:
        """How many terms both models have."""
        return self.new_terms - len(self.gained)

    def to_dict(self) -> dict[str, Any]:
        """Return what `termsieve diff --format json` prints."""
        summary: dict[str, Any] = {
            "terms": {"old": self.old_terms, "new": self.new_terms, "shared": self.shared_terms},
            "classes_gained": self.classes_gained,
            "classes_lost": self.classes_lost,
            "settings": [{"name": n, "old": a, "new": b} for n, (a, b) in self.settings.items()],
        }
        for name in ("gained", "lost", "changed"):
            summary[name] = [dict(zip(TERM_COLUMNS, t, strict=True)) for t in getattr(self, name)]
        if counts := self.counts:
            summary |= {"rows": counts["rows"], "flips": [flip._asdict() for flip in self.flips]}
        if labelled := counts["labelled"]:
            summary["accuracy"] = {side: counts[side] / labelled for side in ("old", "new")}
            summary |= {name: counts[name] for name in ("labelled", "fixed", "broken")}
        return summary

    def to_frame(self, table: str = "terms") -> Any:
        """Return the changed "terms", or the "flips", as a pandas frame."""
        if check_name("table", table, ["terms", "flips"]) == "flips":
            return as_frame(self.flips, Flip._fields)
        return as_frame([*self.gained, *self.lost, *self.changed], TermChange._fields)

    def __str__(self) -> str:
        return changes_text(self.to_dict())


TERM_COLUMNS = ("term", "kind", "class", "old_weight", "new_weight")


def diff(old: Any, new: Any, texts: Iterable[str] | None = None, labels: Any = None) -> ModelDiff:
    """Compare two models' terms and settings, and their answers on some texts.

    Parameters
    ----------
    old, new : Model, fitted TermClassifier or path
        The two models.
    texts : column of texts or frame, optional
        With these, also find the texts whose answer flips.
    labels : column of labels, optional
        With these, also count the flips that fix an answer and those that break one.

    Returns
    -------
    ModelDiff
        The terms `gained`, `lost` and `changed`, and the `flips`. Print it for a summary;
        `to_frame()` and `to_frame("flips")` give tables.

    Examples
    --------
    >>> import termsieve as ts
    >>> labels = ["spam", "spam", "ham", "ham"]
    >>> old = ts.TermClassifier(2).fit(["a prize", "prize in", "my lunch", "lunch at"], labels)
    >>> new = ts.TermClassifier(2).fit(["a bonus", "bonus in", "my lunch", "lunch at"], labels)
    >>> [change.term for change in ts.diff(old, new).gained]
    ['bonus']
    """
    old, new = as_model(old), as_model(new)
    found = compare_models(old, new)
    if texts is None and labels is not None:
        raise InputError("Labels were given without their texts; give both.")
    if texts is not None:
        columns = frame_texts(texts, new.contents.about.text_columns, _fields(old, new))
        if labels is not None:
            labels = python_values(labels)
            if len(labels) != len(columns):
                raise InputError(f"There are {len(columns)} texts but {len(labels)} labels.")
        found.flips = _flips(old, new, columns, labels, range(len(columns)), found.counts)
    return found


def compare_models(old: Model, new: Model) -> ModelDiff:
    """Compare the terms, classes and settings of two models."""
    before, after = ({t[:2]: t for t in model.term_weights()} for model in (old, new))
    gained = [TermChange(*t[:3], None, t.weight) for key, t in after.items() if key not in before]
    lost = [TermChange(*t[:3], t.weight, None) for key, t in before.items() if key not in after]
    # By their spelling, since labels from a file are strings, and those from Python may not be.
    was, now = ({str(c): c for c in model.classes_.tolist()} for model in (old, new))
    shared, labels = [key for key in after if key in before], [c for c in now if c in was]

    def weights(model: Model, terms: Iterable[Any], classes: Iterable[str]) -> Any:
        rows, columns = ({key: at for at, key in enumerate(keys)} for keys in (terms, classes))
        cells = np.ix_([rows[key] for key in shared], [columns[label] for label in labels])
        return model.contents.predictor.term_weights()[cells]

    changed = []
    if shared and labels:
        first, second = weights(old, before, was), weights(new, after, now)
        sizes = np.abs(second - first)
        # Of two classes that move alike, as those of a binary model do, the one that it favours.
        classes = (sizes * np.where(first + second > 0, 1, 0.95)).argmax(axis=1)
        largest = sizes.max(axis=1)
        for at in np.argsort(-largest, kind="stable")[: np.count_nonzero(largest)].tolist():
            pair = float(first[at, classes[at]]), float(second[at, classes[at]])
            term, kind = shared[at]
            changed.append(TermChange(term, kind, now[labels[classes[at]]], *pair))
    old_settings, new_settings = _settings(old), _settings(new)
    return ModelDiff(
        len(before),
        len(after),
        sorted(gained, key=lambda term: -abs(term.new_weight or 0)),
        sorted(lost, key=lambda term: -abs(term.old_weight or 0)),
        changed,
        [label for name, label in now.items() if name not in was],
        [label for name, label in was.items() if name not in now],
        {n: (old_settings[n], v) for n, v in new_settings.items() if old_settings[n] != v},
    )


def _fields(old: Model, new: Model) -> list[Field]:
    """Return the fields that either model reads."""
    both = (*old.contents.preparation.fields, *new.contents.preparation.fields)
    return list({field.name: field for field in both}.values())


def _settings(model: Model) -> dict[str, Any]:
    contents = model.contents
    about = contents.about
    found = {name: getattr(about, name) for name in ("method", "classifier", "text_columns")}
    found |= msgspec.structs.asdict(contents.preparation) | msgspec.structs.asdict(contents.rule)
    found["fields"] = tuple(field.name for field in contents.preparation.fields)
    return found | {"estimated_macro_f1": about.estimate and about.estimate.macro_f1}


def flips_in_files(
    old: Model,
    new: Model,
    paths: Sequence[str],
    read_options: "ReadOptions",
    budget: "MemoryBudget",
    counts: Counter[str],
) -> Iterator[list[Flip]]:
    """Yield the flips of files in batches, and add to `counts`. Skip marked training rows."""
    from termsieve.workflows.files import opened

    about = new.contents.about
    known = [*old.classes_.tolist(), *new.classes_.tolist()]
    most = budget.rows_at_once(max(len(old.classes_), len(new.classes_)))

    labelled = bool(read_options.label or read_options.label_file)
    labelled = labelled or _has_column(paths, read_options, about.label_column)
    read_options = replace(read_options, labelled=labelled, known_labels=tuple(map(str, known)))
    with opened(paths, read_options, about, _fields(old, new)) as files:
        for batch in files.batches():
            rows = np.arange(len(batch)) if batch.is_test is None else np.flatnonzero(batch.is_test)
            every = with_fields(batch.texts, batch.fields)
            for some in np.split(rows, range(most, len(rows), most)):
                texts = every.take(some)
                labels = None
                if batch.labels is not None:
                    labels = batch.labels.take(some).to_pylist()
                yield _flips(old, new, texts, labels, (batch.rows[some] - 1).tolist(), counts)


def _has_column(paths: Sequence[str], read_options: "ReadOptions", name: str | None) -> bool:
    from termsieve.reading import open_data

    if name is None or "-" in paths:  # standard input can be opened only once
        return False
    try:
        with open_data(paths, replace(read_options, label=name)):
            return True
    except InputError:
        return False


def _flips(
    old: Model,
    new: Model,
    texts: Texts,
    labels: list[Any] | None,
    rows: Sequence[int],
    counts: Counter[str],
) -> list[Flip]:
    truth, has_label = encode_labelled([None] * len(texts) if labels is None else labels)
    before, was_sure, was_right = _answers(old, texts, truth, has_label)
    after, is_sure, is_right = _answers(new, texts, truth, has_label)
    counts["rows"] += len(texts)
    counts["labelled"] += len(truth)
    counts["old"] += int(was_right.sum())
    counts["new"] += int(is_right.sum())
    counts["fixed"] += int((is_right & ~was_right).sum())
    counts["broken"] += int((was_right & ~is_right).sum())
    flips = []
    for at in range(len(texts)):
        if _as_set(before[at]) != _as_set(after[at]):
            label = labels[at] if labels and has_label[at] else None
            text = shown(texts.rows(at, at + 1).tolist()[0])
            answers = before[at], after[at], was_sure[at], is_sure[at]
            flips.append(Flip(rows[at] + 1, *answers, label, text))
    return flips


def _answers(
    model: Model, texts: Texts, truth: Targets, has_label: Array
) -> tuple[list[Any], list[float | None], Array]:
    """Return each text's answer and confidence, and whether each labelled one is right."""
    decisions = model.decide(texts)
    labels = model.contents.labels(decisions)
    confidences = by_text(decisions.confidences.round(6), decisions.offsets)
    matches = Matches.of(truth, decisions.take(np.flatnonzero(has_label)), model.classes_)
    answers = labels if model.multilabel else labels.tolist()
    return answers, [each[0] if each else None for each in confidences], matches.is_right


def _as_set(answer: Any) -> set[str] | None:
    """Spell an answer so that those of two models can be compared."""
    if answer is None:
        return None
    return {label_key(str(label)) for label in (answer if isinstance(answer, list) else [answer])}
