import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectFromModel, SelectKBest, chi2
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import termsieve as ts
from termsieve.comparison import runner
from termsieve.comparison.api import Experiment
from termsieve.comparison.splits import LabelledTexts
from termsieve.comparison.unit import Unit
from termsieve.selectors.registry import METHODS
from termsieve.training.splits import k_folds
from termsieve.training.validation import Fold

SCORERS = {
    "macro_f1": "f1_macro",
    "micro_f1": "f1_micro",
    "accuracy": "accuracy",
    "precision": "precision_macro",
    "recall": "recall_macro",
    "roc_auc": "roc_auc_ovr",
}
QUICK = {"methods": ["ig"], "k": [20], "classifiers": ["nb"]}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")


def by_fold(found, measure, **cell):
    return [row[measure] for row in found.folds if cell.items() <= row.items()]


def untimed(rows):
    return [{k: v for k, v in row.items() if not k.endswith("seconds")} for row in rows]


def assert_same(found, estimator, texts, labels, scorers=SCORERS, **cell):
    theirs = cross_validate(estimator, texts, labels, cv=found.splits, scoring=scorers)
    for measure in scorers:
        tolerance = 1e-3 if measure == "roc_auc" else 1e-12  # weights are rounded, which makes ties
        assert by_fold(found, measure, **cell) == pytest.approx(
            theirs[f"test_{measure}"].tolist(), abs=tolerance
        )


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    texts = [" ".join(f"w{n}" for n in rng.choice(2000, 100)) for _ in range(rows)]
    return texts, ["a", "b"] * (rows // 2)


@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
def test_selection_before_cross_validation_would_lie_but_every_method_is_at_chance():
    texts, labels = noise(60)
    leaked = ts.FilterSelector("chi2", 50).fit_transform(
        ts.TermVectorizer().fit_transform(texts), labels
    )
    assert cross_validate(MultinomialNB(), leaked, labels)["test_score"].mean() > 0.95

    searches = {name: {"population": 10, "generations": 3} for name in ("ga", "dfga", "ega")}
    sizes = {name: [50] for name in METHODS} | {n: [50, "auto"] for n in ("sieve", "ig", *searches)}
    found = ts.compare(
        texts, labels, methods=list(METHODS), k=sizes, classifiers="nb", options=searches
    )
    scores = [row["accuracy"] for row in found.results]
    assert {row["method"] for row in found.results} == {*METHODS, "majority"}
    assert max(scores) < 0.72  # 3.4 standard deviations of 60 tosses
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)
    assert found.summary.startswith("Nothing here is clearly better than guessing.")


def test_a_cell_equals_the_scikit_learn_pipeline(example):
    found = ts.compare(*example, methods=["ig", chi2], k=[15, 80], classifiers=["nb"], min_df=2)
    for k in (15, 80):
        for name, selector in ("ig", ts.FilterSelector("ig", k)), ("chi2", SelectKBest(chi2, k=k)):
            pipeline = make_pipeline(ts.TermVectorizer(min_df=2), selector, MultinomialNB())
            assert_same(found, pipeline, *example, method=name, k=k)
    everything = make_pipeline(ts.TermVectorizer(min_df=2), MultinomialNB())
    assert_same(found, everything, *example, method="none")


@pytest.mark.parametrize(
    ("method", "k", "classifier"),
    [
        ("sieve", 30, "svm"),
        ("ig", 30, "logistic"),
        ("chi2", "auto", "nb"),
        ("igfss:dfs", 30, "svm"),
        ("mrmr", 30, "tree"),
        ("omp", 30, "bernoulli-nb"),
        ("dfga", 30, "nb"),
        ("sieve", 30, "logistic"),
    ],
)
def test_a_cell_equals_the_term_classifier(example, method, k, classifier):
    found = ts.compare(*example, methods=method, k=[k, 60], classifiers=classifier, cv=2)
    model = ts.TermClassifier(k, method=method, classifier=classifier)
    assert_same(found, model, *example, method=method, k=k)


def test_an_auto_cell_equals_the_default_model(example):
    found = ts.compare(*example, methods="sieve", k="auto", cv=2)
    assert_same(found, ts.TermClassifier(), *example, method="sieve")


def test_several_labels_a_row(example):
    texts, _ = example
    rows = [
        {label, "asks"} if "?" in text else {label} for text, label in zip(*example, strict=True)
    ]
    matrix = MultiLabelBinarizer().fit_transform(rows)
    found = ts.compare(texts, rows, methods="ig", k=40, classifiers="nb", cv=3)
    texts, expected = np.array(texts), []
    for training, test in found.splits:
        model = ts.TermClassifier(40, method="ig", classifier="nb")
        given = model.fit(texts[training], matrix[training]).predict(texts[test])
        expected.append(f1_score(matrix[test], given, average="macro"))
    assert by_fold(found, "macro_f1", method="ig") == pytest.approx(expected)


@pytest.mark.parametrize("method", ["lsa", "pca", "hybrid+pca"])
def test_components_equal_scikit_learns(example, method):
    options = {"knn": {"neighbors": 1}}
    found = ts.compare(
        *example, methods=method, k=[4, 9], classifiers="knn", classifier_options=options, cv=2
    )
    steps = [ts.TermVectorizer(), TfidfTransformer(sublinear_tf=True)]
    if method == "lsa":
        steps.append(TruncatedSVD(4, algorithm="arpack"))
    elif method == "pca":
        steps.append(PCA(4))
    else:
        steps = [steps[0], ts.FilterSelector("hybrid"), steps[1], PCA(4)]
    pipeline = make_pipeline(*steps, KNeighborsClassifier(1))
    theirs = cross_validate(pipeline, *example, cv=found.splits)["test_score"]
    # Texts with the same terms tie as neighbours, and each library breaks ties its own way.
    margin = 0.06 if method == "hybrid+pca" else 0.01
    assert by_fold(found, "accuracy", method=method, k=4) == pytest.approx(theirs, abs=margin)


def test_tuning_equals_a_grid_search_inside_each_fold(example):
    alphas = [5.0, 0.5, 0.001]
    found = ts.compare(*example, **QUICK | {"k": 200}, tune={"nb": {"alpha": alphas}}, cv=3)
    texts, labels = map(np.array, example)
    design = found._designs[0]
    for split, row in zip(design.splits, found.folds, strict=False):
        training = design.dataset.take(split.training).in_fixed_order()
        inner = [s[:2] for s in k_folds(training, 3, 0)]
        pipeline = make_pipeline(ts.TermVectorizer(), ts.FilterSelector("ig", 200), MultinomialNB())
        search = GridSearchCV(
            pipeline, {"multinomialnb__alpha": alphas}, scoring="f1_macro", cv=inner
        )
        search.fit(texts[training.rows], labels[training.rows])
        assert row["tuned"] == f"alpha={search.best_params_['multinomialnb__alpha']}"
        assert row["macro_f1"] == pytest.approx(search.score(texts[split.test], labels[split.test]))


def powered(t, power=1):
    return np.abs(t.tpr**power - t.fpr**power)


def test_a_formulas_arguments_are_varied(example):
    grid = QUICK | {"cv": 2, "methods": [powered]}
    found = ts.compare(*example, **grid, options={"powered": {"power": [0.2, 3]}})
    for power in 0.2, 3:
        selector = ts.FilterSelector(partial(powered, power=power), 20)
        pipeline = make_pipeline(ts.TermVectorizer(), selector, MultinomialNB())
        assert_same(found, pipeline, *example, method=f"powered power={power}")


def test_a_formula_is_tuned_together_with_the_classifier(example):
    powers, alphas = [8, 0.5, 1], [5.0, 0.1]
    tune = {"powered": {"power": powers}, "nb": {"alpha": alphas}}
    found = ts.compare(*example, **QUICK | {"methods": [powered]}, tune=tune, cv=2)
    texts, labels = map(np.array, example)
    design = found._designs[0]
    formulas = [partial(powered, power=power) for power in powers]
    for split, row in zip(design.splits, found.folds, strict=False):
        training = design.dataset.alone(split.training)
        search = GridSearchCV(
            make_pipeline(ts.TermVectorizer(), ts.FilterSelector(k=20), MultinomialNB()),
            {"filterselector__criterion": formulas, "multinomialnb__alpha": alphas},
            scoring="f1_macro",
            cv=[s[:2] for s in k_folds(training, 3, 0)],
        ).fit(texts[training.rows], labels[training.rows])
        formula, alpha = search.best_params_.values()
        assert row["tuned"] == f"method.power={formula.keywords['power']} alpha={alpha}"
        assert row["macro_f1"] == pytest.approx(search.score(texts[split.test], labels[split.test]))
    assert "For powered, inner folds choose power." in " ".join(str(found).split())


def test_an_argument_that_is_named_like_an_option_is_not_taken_for_it(example):
    def formula(t, threshold=2):
        return t.a > threshold

    assert ts.compare(*example, **QUICK | {"methods": [formula], "cv": 2}).best["terms"] == 20
    with pytest.raises(ts.InputError, match="rename the argument"):
        ts.TermClassifier(method=formula, options={"threshold": 1}).fit(*example)


@pytest.mark.parametrize("how", [{"repeats": 2}, {"holdout": 0.3, "repeats": 3}])
def test_copies_and_groups_stay_on_one_side(example, how):
    texts = [*example[0], *(text.upper() + "!" for text in example[0][:100])]
    labels, groups = [*example[1], *example[1][:100]], np.arange(len(texts)) // 2
    found = ts.compare(texts, labels, groups=groups, **QUICK | {"methods": "sieve"}, **how)
    for training, test in found.splits:
        assert sorted([*training, *test]) == list(range(len(texts)))
        assert not set(groups[training]) & set(groups[test])
        assert not set(training % len(example[0])) & set(test % len(example[0]))
    assert len({tuple(test) for _, test in found.splits}) == len(found.splits)


@pytest.mark.parametrize("share", [0.1, 0.25, 0.33])
def test_a_hold_out_takes_its_share_of_every_class(example, share):
    ((_, test),) = ts.compare(*example, **QUICK, holdout=share).splits
    labels = np.array(example[1])
    for label in set(labels):
        assert (labels[test] == label).sum() == pytest.approx(
            share * (labels == label).sum(), abs=2
        )


def test_test_rows_of_ones_own(example):
    texts, labels = example
    given = ts.compare(texts[:300], labels[:300], test=(texts[300:], labels[300:]), **QUICK)
    marked = ts.compare(texts, labels, test=np.arange(len(texts)) >= 300, **QUICK)
    model = ts.TermClassifier(20, method="ig", classifier="nb").fit(texts[:300], labels[:300])
    accuracy = model.score(texts[300:], labels[300:])
    assert given.best["accuracy"] == marked.best["accuracy"] == accuracy
    with pytest.warns(ts.TermsieveWarning, match="10 share a text"):
        shared = ts.compare(texts[:300], labels[:300], test=(texts[290:], labels[290:]), **QUICK)
    assert [(w["kind"], w["count"]) for w in shared.warnings] == [("repeats", 10), ("shared", 10)]


def test_own_folds_count_among_all_rows_even_unlabelled_ones(example):
    texts, labels = example
    folds = list(StratifiedKFold(3).split(texts, labels))
    with pytest.warns(ts.TermsieveWarning, match="Skipped 1 row"):
        found = ts.compare(texts, [None, *labels[1:]], cv=folds, **QUICK)
    assert [test.tolist() for _, test in found.splits] == [
        test[test > 0].tolist() for _, test in folds
    ]


def test_a_method_against_itself_is_a_tie(example):
    for test in ("corrected", "paired"):
        found = ts.compare(*example, **QUICK | {"methods": ["ig", "ig"]}, significance=test)
        assert [(r["difference"], r["p"], r["outcome"]) for r in found.significance] == [
            (0, 1, "tie")
        ]


def test_sizes_stability_and_empty_texts():
    texts = [f"{word} x{n}" for n in range(20) for word in ("tea", "win")] + [
        "aa",
        "bb",
        "cc",
        "dd",
        "ee",
    ]
    labels = ["ham", "spam"] * 20 + ["ham"] * 5
    with pytest.warns(ts.TermsieveWarning, match="k is 500, but ig had only"):
        found = ts.compare(texts, labels, **QUICK | {"k": [2, "50%", 500]})
    two, half, most, every, majority = found.results
    assert (two["terms"], two["stability"]) == (2, 1)
    assert two["without_terms"] == pytest.approx(5 / 45)
    assert half["terms"] == pytest.approx(every["terms"] / 2, abs=0.5)
    assert most["terms"] == every["terms"]
    assert most["stability"] < 1
    assert (majority["accuracy"], majority["roc_auc"]) == (pytest.approx(25 / 45), 0.5)


def test_a_failed_cell_does_not_lose_the_rest(example):
    def broken(counts):
        raise KeyError("oops")

    methods = ["ig", broken, "pca", SelectFromModel(LinearSVC())]
    with pytest.warns(ts.TermsieveWarning, match="2 cells failed"):
        found = ts.compare(*example, **QUICK | {"methods": methods}, cv=2)
    errors = {row["method"]: row["error"] for row in found.results if row["macro_f1"] is None}
    assert errors == {
        "broken": "KeyError: 'oops'",
        "pca": "nb needs counts, and components are none; try logistic.",
    }
    assert found.results[3]["terms"] == 20
    assert "broken, nb: KeyError" in str(found)


def test_an_interrupted_run_resumes(example, tmp_path, monkeypatch):
    path, calls, work = tmp_path / "work", [], Unit.__call__

    def counted(unit):
        calls.append(unit)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return work(unit)

    expected = ts.compare(*example, **QUICK).results
    monkeypatch.setattr(runner.Unit, "__call__", counted)
    with pytest.raises(KeyboardInterrupt):
        ts.compare(*example, **QUICK, resume=path, n_jobs=1)
    path.write_bytes(path.read_bytes()[:-20])  # as if it had been killed in mid-line
    assert untimed(ts.compare(*example, **QUICK, resume=path).results) == untimed(expected)
    assert len(calls) == 5 + 7
    ts.compare(*example, **QUICK, resume=path)
    assert len(calls) == 12
    ts.compare(*example, **QUICK, resume=path, min_df=2)
    ts.compare(["changed", *example[0][1:]], example[1], **QUICK, resume=path)
    assert len(calls) == 32


def test_an_edited_formula_is_not_resumed(example, tmp_path):
    formula, scores = tmp_path / "f.py", []
    for sign in "+", "-":
        formula.write_text(
            f"def inner(c): return {sign}c.a * {10 ** len(scores)}\ndef f(c): return inner(c)"
        )
        found = ts.compare(*example, **QUICK | {"methods": f"{formula}:f"}, resume=tmp_path / "w")
        scores.append(found.results[0]["accuracy"])
    assert scores[0] != scores[1]
    with pytest.raises(ts.InputError, match="holds something else"):
        ts.compare(*example, **QUICK, resume=formula)


def test_threads_and_pickling_change_nothing(example):
    grid = {"methods": ["sieve", "chi2"], "k": [10, 30], "cv": 3}
    one, many = (ts.compare(*example, **grid, n_jobs=jobs).results for jobs in (1, 4))
    assert untimed(one) == untimed(many)
    study = Experiment(grid, has_test=False)
    for config in study.configs:
        (design,) = study.protocol.designs(LabelledTexts("", *example), [config.reading])
        unit = Unit(Fold(design.dataset, design.splits[0]), config, "macro_f1")
        here = untimed(score.values for score in unit())
        assert untimed(score.values for score in pickle.loads(pickle.dumps(unit))()) == here


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"methods": ["chi"]}, "did you mean chi2"),
        ({"methods": []}, "empty"),
        ({"methods": [MultinomialNB()]}, "no selector"),
        ({"methods": {"none": "ig"}}, "name of a baseline"),
        ({"methods": "lsa", "k": "auto"}, "cannot choose its own size"),
        ({"k": [0]}, "k is 0"),
        ({"k": [0.5]}, "shares such as 5%"),
        ({"cv": 1}, "at least 2 folds"),
        ({"cv": 1000}, "cannot fill 1000 folds"),
        ({"cv": 3, "holdout": 0.2}, "give one of them"),
        ({"holdout": 20}, "such as 0.2"),
        ({"test": [True] * 438}, "no labelled row to train on"),
        ({"test": "test"}, "test must be"),
        ({"options": {"bns": {"percent": 5}}}, "no method in this comparison named 'bns'"),
        ({"tune": {"nb": {"alfa": [1, 2]}}}, "did you mean alpha"),
        ({"tune": {"ig": {"powr": [1, 2]}}}, "no ig option 'powr'"),
        ({"tune": {"nb": 3}}, "give a dict"),
        ({"measure": "f1"}, "no measure"),
        ({"langauge": "en"}, "did you mean language"),
        ({"recipe": "mfr"}, "did you mean mrf"),
    ],
)
def test_wrong_calls_are_refused(example, given, message):
    with pytest.raises(ts.InputError, match=message):
        ts.compare(*example, **QUICK | given)


def test_a_splitter_sees_only_the_labelled_rows(example):
    from sklearn.model_selection import StratifiedKFold

    with pytest.warns(ts.TermsieveWarning, match="Skipped 1 row"):
        found = ts.compare(
            example[0], [None, *example[1][1:]], methods="ig", k=9, cv=StratifiedKFold(3)
        )
    assert sorted(row for _, test in found.splits for row in test) == list(
        range(1, len(example[0]))
    )
