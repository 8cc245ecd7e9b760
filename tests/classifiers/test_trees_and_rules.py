import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import termsieve as ts
from termsieve.classifiers.registry import CLASSIFIERS
from termsieve.classifiers.trees import plain_nodes
from termsieve.counts.targets import encode_targets
from termsieve.model.forest import Forest
from termsieve.selectors.base import Task
from termsieve.support.arrays import SparseRows

SAVED = ["tree", "random-forest", "extra-trees", "rules", "omp", "knn", "boosting", "adaboost"]
RNG = np.random.default_rng(0)
LABELS = np.arange(120) % 3
COUNTS = RNG.poisson(RNG.gamma(2, 0.2, (3, 12))[LABELS])
TEXTS = [" ".join(f"w{term}" for term in np.repeat(np.arange(12), row)) for row in COUNTS]
VALUES = sp.csr_array(COUNTS * RNG.random(COUNTS.shape))


def trained(name, labels=LABELS, **options):
    options |= {"trees": 8} if name in ("random-forest", "extra-trees") else {}
    model = ts.TermClassifier(method="none", classifier=name, classifier_options=options)
    return model.fit(TEXTS[:90], labels[:90])


def fitted(name, rows=90, n_jobs=1):
    task = Task(VALUES[:rows], encode_targets(LABELS[:rows]), n_jobs=n_jobs)
    return CLASSIFIERS[name].fit(task, CLASSIFIERS[name].options())


def test_a_tree_and_neighbours_answer_as_scikit_learn_does():
    for name, peer in [
        ("tree", DecisionTreeClassifier(random_state=0)),
        ("knn", KNeighborsClassifier()),
    ]:
        expected = peer.fit(VALUES[:90].astype(np.float32), LABELS[:90]).predict_proba(VALUES)
        assert_allclose(fitted(name).probabilities(SparseRows.of(VALUES)), expected)


def test_plain_nodes_answer_as_the_forest_that_they_came_from():
    peer = ExtraTreesClassifier(10, min_samples_leaf=2, random_state=0).fit(
        VALUES[:90], LABELS[:90]
    )
    forest = Forest.of([plain_nodes(tree.tree_) for tree in peer.estimators_], 12, 3)
    restored = forest.stored().restored(12, 3, True)
    assert_allclose(restored.probabilities(SparseRows.of(VALUES)), peer.predict_proba(VALUES))


def test_a_forest_does_not_depend_on_the_threads():
    assert fitted("random-forest").stored() == fitted("random-forest", n_jobs=2).stored()


def test_a_trees_reasons_by_hand():
    texts, labels = ["win now", "win now", "win", "now", "now", "tea"], list("sshhhh")
    model = ts.TermClassifier(method="none", classifier="tree").fit(texts, labels)
    found = model.explain("win now")
    assert found.steps == ("'win' above 0.5", "'now' above 0.5")
    assert [found.bias, *(t.contribution for t in found.terms)] == pytest.approx([1 / 3] * 3)
    assert model.explain("tea").steps == ("no 'win'",)
    weights = {w.term: w.weight for w in model.model_.term_weights(True) if w.label == "s"}
    assert weights == pytest.approx({"win": 3 / 6 * 1 / 3, "now": 2 / 6 * 1 / 3})


@pytest.mark.parametrize("name", SAVED)
def test_explanations_add_up(name):
    model = trained(name)
    assert model.score(TEXTS[90:], LABELS[90:]) > 0.45
    for text in ["", *TEXTS[90:96]]:
        found = model.explain(text, 1)
        assert found.bias + sum(t.contribution for t in found.terms) == pytest.approx(found.score)
    assert model.model_.contents.predictor.term_weights().shape == (12, 3)
    assert model.predict([]).shape == (0,)


@pytest.mark.filterwarnings("ignore:This model holds")
def test_saved_models_predict_the_same_without_heavy_libraries(tmp_path):
    for name in CLASSIFIERS:
        model = trained(name)
        model.save(tmp_path / name)
        loaded = ts.load(tmp_path / name)
        assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
        assert loaded.explain(TEXTS[0]) == model.explain(TEXTS[0])
        assert loaded.to_bytes() == model.model_.to_bytes()
    code = "import sys, termsieve\nfor p in sys.argv[1:]: termsieve.load(p).predict(['w1'])\n"
    command = [sys.executable, "-c", code + "print(*sys.modules)", *tmp_path.iterdir()]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "termsieve.counts.table"} & set(modules)


SEVERAL = [[f"has{t}" for t in (0, 1, 2) if row[t]] for row in COUNTS]


@pytest.mark.parametrize("name", ["tree", "random-forest", "extra-trees", "omp", "knn"])
def test_several_labels_a_row(name):
    answers = trained(name, SEVERAL).predict(TEXTS[90:])
    assert np.mean([set(a) == set(b) for a, b in zip(answers, SEVERAL[90:], strict=True)]) > 0.5


@pytest.mark.parametrize("name", ["rules", "boosting", "adaboost"])
def test_the_others_refuse_several_labels(name):
    with pytest.raises(ts.InputError, match=f"{name} needs one label per row"):
        trained(name, SEVERAL)


def test_a_file_that_holds_training_rows_says_so(tmp_path):
    with pytest.warns(ts.TermsieveWarning, match="holds training rows"):
        trained("knn").save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_bytes())["classifier"]
    assert "holds training rows" in stored["notice"]
    assert len(stored["rows"]) == 90


STUMP = {"terms": [0, -1, -1], "thresholds": [0.5], "leaves": [0, 1], "sizes": [1, 1]}
RULES = {"type": "rules", "decide": "vote", "rules": [], "otherwise": [1, 0, 0]}


def test_damaged_trees_and_rules_are_refused(tmp_path):
    whole, path = json.loads(trained("tree").model_.to_bytes()), tmp_path / "model.json"

    def load(classifier):
        path.write_text(json.dumps(whole | {"classifier": classifier}))
        return ts.load(path)

    assert load({"type": "trees", "trees": [STUMP]}).predict(["", "w0"]).tolist() == [0, 1]
    assert load(RULES).predict(["w0"]).tolist() == [0]
    trees = [
        *(
            {"terms": terms}
            for terms in ([], [0, -1], [-1, 0, -1], [12, -1, -1], [-2, -1, -1], [2**40, -1, -1])
        ),
        *({"leaves": leaves} for leaves in ([0], [0, 3], [0, -1], [0, {}], [0, {"3": 1}])),
        {"thresholds": []},
        {"thresholds": [1e300]},
        {"sizes": [1, 0]},
    ]
    rules = [
        [[], 0, 1, 1],
        [[12], 0, 1, 1],
        [[-1], 0, 1, 1],
        [[0], 3, 1, 1],
        [[0], 0, 2, 1],
        [[0, 0], 0, 1, 1],
    ]
    for damaged in [
        {"type": "trees", "trees": []},
        RULES | {"otherwise": [1, 0]},
        *({"type": "trees", "trees": [STUMP | change]} for change in trees),
        *(RULES | {"rules": [rule]} for rule in rules),
    ]:
        with pytest.raises(ts.InputError, match="damaged"):
            load(damaged)


def plain_rules(rows, labels, decide):
    """CBA's builder M1, with Python's sets."""
    candidates = []
    for terms in [*combinations(range(12), 1), *combinations(range(12), 2)]:
        matched = set(np.flatnonzero(rows[:, terms].all(axis=1)))
        for label in range(3):
            right = {row for row in matched if labels[row] == label}
            if (
                right
                and len(right) >= 0.1 * sum(labels == label)
                and 2 * len(right) >= len(matched)
            ):
                rank = -len(right) / len(matched), -len(right), len(terms), label, terms
                candidates.append((rank, matched, right))
    left, kept, errors, wrong = set(range(len(rows))), [], [], 0
    for rank, matched, right in sorted(candidates):
        if right & left:
            wrong, left = wrong + len((matched - right) & left), left - matched
            kept.append((rank[4], rank[3], round(-rank[0], 6)))
            errors.append(wrong + len(left) - np.bincount(labels[list(left)], minlength=3).max())
    return kept[: np.argmin(errors) + 1] if decide == "first" else kept


@pytest.mark.parametrize("decide", ["first", "vote"])
def test_rules_are_ranked_pruned_and_applied_as_defined(decide):
    model = ts.AssociativeClassifier(min_support=0.1, decide=decide).fit(COUNTS, LABELS)
    rules = plain_rules(COUNTS > 0, LABELS, decide)
    assert [(r.terms, r.class_number, r.confidence) for r in model.rules_] == rules
    for row, found in zip(COUNTS, model.predict_proba(COUNTS), strict=True):
        fired = [
            np.where(np.arange(3) == c, p, (1 - p) / 2) for t, c, p in rules if row[list(t)].all()
        ]
        if fired:
            assert_allclose(found, fired[0] if decide == "first" else np.mean(fired, axis=0))


def test_rules_print_as_sentences():
    rows = [[1, 1], [1, 1], [1, 0], [0, 1], [0, 0], [0, 0]]
    model = ts.AssociativeClassifier(decide="first").fit(rows, ["spam"] * 2 + ["ham"] * 4)
    assert model.sentences(["free", "win"]) == [
        "If a text has 'free' and 'win', it is spam (confidence 100%, support 100.0%).",
        "Otherwise it is ham.",
    ]


def test_more_coverage_keeps_more_rules():
    few, many = (ts.AssociativeClassifier(coverage=n).fit(COUNTS, LABELS).rules_ for n in (1, 3))
    assert len(few) < len(many)
