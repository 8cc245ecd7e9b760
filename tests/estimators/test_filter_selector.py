import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from plain_filters import random_corpus
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from termsieve.estimators.selectors import FilterSelector
from termsieve.support.errors import InputError, TermsieveWarning


def fitted(criterion, texts, labels, vectorizer=CountVectorizer, **parameters):
    steps = make_pipeline(vectorizer(), FilterSelector(criterion, **parameters)).fit(texts, labels)
    scores = dict(zip(steps[0].get_feature_names_out(), steps[1].scores_, strict=True))
    return scores, steps.get_feature_names_out().tolist()


@pytest.mark.filterwarnings("ignore::termsieve.support.errors.TermsieveWarning")
@estimator_checks.parametrize_with_checks(
    [FilterSelector(), FilterSelector("rdc", 2), FilterSelector("mrmr", 2)]
)
def test_estimator_checks(estimator, check, array_api):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
def test_feature_names_and_set_output(check):
    getattr(estimator_checks, check)("FilterSelector", FilterSelector("chi2", 2))


def test_chi2_uses_absence_too():
    texts = ["please refund"] * 2 + ["please"] * 13 + ["thanks"] * 5
    scores, _ = fitted("chi2", texts, [1] * 10 + [0] * 10)
    assert scores == pytest.approx({"please": 6.667, "refund": 2.222, "thanks": 6.667}, abs=1e-3)


@pytest.mark.parametrize("criterion", ["ig", "chi2", "dfs", "mrf", "df"])
def test_one_repetitive_document_does_not_win(criterion):
    texts = ["win" + " ha" * 9] + ["win"] * 3 + ["lunch"] * 4
    scores, _ = fitted(criterion, texts, [1] * 4 + [0] * 4)
    assert scores["win"] > scores["ha"]


@pytest.mark.parametrize("vectorizer", [CountVectorizer, TfidfVectorizer])
def test_a_term_in_every_document_says_nothing(vectorizer):
    scores, _ = fitted("ig", ["the win"] * 2 + ["the the tea"] * 2, [0, 0, 1, 1], vectorizer)
    assert scores == {"the": 0, "win": pytest.approx(1), "tea": pytest.approx(1)}


@pytest.mark.parametrize("criterion", ["ig", "chi2", "dfs", "mrf", "df", "bns"])
def test_ties_go_to_the_first_terms_in_any_row_order(criterion):
    for texts in (["aa bb cc", "dd ee ff"], ["dd ee ff", "aa bb cc"]):
        assert fitted(criterion, texts, [0, 1], k=2)[1] == ["aa", "bb"]


def test_several_labels():
    texts = ["goal", "vote", "goal vote", "rain"]
    matrix = np.array([[0, 1], [1, 0], [1, 1], [0, 0]])
    for labels in ([{"s"}, {"p"}, {"s", "p"}, set()], matrix, sp.csr_array(matrix)):
        scores, kept = fitted("chi2", texts, labels, k=2)
        assert scores == pytest.approx({"goal": 4, "vote": 4, "rain": 4 / 3})
        assert kept == ["goal", "vote"]


@pytest.mark.parametrize("criterion", ["anova", "rdc", "mrdc", "laplacian", "mrf-pruned"])
def test_every_kind_of_matrix_gives_the_same_scores(criterion):
    counts, labels = random_corpus(0)
    counts[0, 5] = 100  # whose square overflows a byte
    expected = FilterSelector(criterion, 5).fit(counts, labels).scores_
    rows, columns = np.indices(counts.shape).reshape(2, -1)
    stored_zeros = sp.csr_array((counts.ravel(), (rows, columns)))
    halves = np.tile(counts[:, ::-1] / 2, 2).ravel(), np.tile(np.arange(14)[::-1], 60)
    unsorted_twice = sp.csr_array((*halves, np.arange(31) * 28))
    kinds = [stored_zeros, unsorted_twice, sp.csc_matrix(counts), counts.tolist()]
    for matrix in [*kinds, *(counts.astype(kind) for kind in (np.int8, np.float16, np.float32))]:
        assert_allclose(FilterSelector(criterion, 5).fit(matrix, labels).scores_, expected)
    assert stored_zeros.nnz == counts.size  # the caller's matrix is as it was
    binary = [FilterSelector(criterion, 5).fit(x, labels) for x in (counts > 0, np.sign(counts))]
    assert_allclose(binary[0].scores_, binary[1].scores_)


def test_the_fitted_attributes_agree():
    counts, labels = random_corpus(0)
    selector = FilterSelector("mrf", 4).fit(sp.csr_matrix(counts), labels)
    assert_array_equal(selector.scores_[selector.columns_], np.sort(selector.scores_)[:-5:-1])
    assert selector.ranking_[selector.columns_].tolist() == [1, 2, 3, 4]
    kept = selector.transform(sp.csr_matrix(counts))
    assert isinstance(kept, sp.csr_matrix)
    assert_array_equal(kept.toarray(), counts[:, np.sort(selector.columns_)])


def test_sizes():
    counts, labels = random_corpus(0, terms=1500)
    assert len(FilterSelector().fit(counts, labels).columns_) == 1000
    assert len(FilterSelector(k="all").fit(counts, labels).columns_) == 1500
    assert len(FilterSelector(percent=100).fit(counts, labels).columns_) == counts.any(0).sum()
    with pytest.warns(TermsieveWarning, match="only 1500 terms"):
        assert FilterSelector(k=2000).fit(counts, labels).get_support().all()


@pytest.mark.parametrize(
    ("parameters", "labels", "message"),
    [
        ({}, ["a", "a"], "only one class"),
        ({}, [0, 1, 1], "2 rows, but y has 3"),
        ({"k": 0}, [0, 1], "k is 0"),
        ({"k": 0.5}, [0, 1], "k is 0.5"),
        ({"n_jobs": 0}, [0, 1], "number of jobs"),
        ({"options": "max"}, [0, 1], "dict"),
        ({"criterion": "variance", "combine": "max"}, [0, 1], "no score for each class"),
    ],
)
def test_wrong_calls_are_explained(parameters, labels, message):
    with pytest.raises(InputError, match=message):
        FilterSelector(**parameters).fit(np.eye(2), labels)


def test_grid_search_over_criteria():
    steps = make_pipeline(CountVectorizer(), FilterSelector(k=2), MultinomialNB())
    grid = {"filterselector__criterion": ["df", "chi2"]}
    search = GridSearchCV(steps, grid, cv=2).fit(["at the win", "at the tea"] * 4, [0, 1] * 4)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
