"""scikit-learn's selectors as methods, and LSA and PCA as baselines that mix terms."""

from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import scipy.sparse as sp

from termsieve.counts.table import count_table
from termsieve.linear.schemes import SCHEMES
from termsieve.selectors.base import Method, NoOptions, Selection, Task
from termsieve.selectors.registry import REDUCTIONS
from termsieve.support.arrays import Matrix, SparseRows
from termsieve.support.errors import InputError
from termsieve.text.corpus import Corpus
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.settings import TrainSettings
from termsieve.training.trainer import SelectedTerms, TrainingData

_SIZE_PARAMETERS = ("k", "n_features_to_select", "max_features")


def is_sklearn_selector(spec: Any) -> bool:
    """Return whether this is an estimator, or one of scikit-learn's scoring functions."""
    return hasattr(spec, "fit") or str(getattr(spec, "__module__", "")).startswith("sklearn.")


def sklearn_method(spec: Any) -> Method[NoOptions]:
    """Wrap a scikit-learn selector or scoring function as a method."""
    from sklearn.feature_selection import SelectKBest

    selector = spec if hasattr(spec, "fit") else SelectKBest(spec)
    if isinstance(selector, type) or not hasattr(selector, "get_support"):
        raise InputError(f"{spec!r} is no selector; give an instance that has get_support.")
    parameters = selector.get_params(deep=False)
    size = next((name for name in _SIZE_PARAMETERS if name in parameters), None)
    select = partial(_select, selector, size)
    return Method(type(selector).__name__, "", "", select, NoOptions, False, size is None)


def _select(
    selector: Any, size: str | None, task: Task, k: int | None, options: NoOptions
) -> Selection:
    from sklearn.base import clone

    selector = clone(selector)
    parameters = selector.get_params()
    if size is not None and k is not None:
        selector.set_params(**{size: k})
        if size == "max_features" and parameters.get("threshold", 0) is None:
            selector.set_params(threshold=-np.inf)  # or SelectFromModel stops at the mean
    unseeded = (
        n for n, value in parameters.items() if n.endswith("random_state") and value is None
    )
    selector.set_params(**dict.fromkeys(unseeded, task.seed))
    targets = task.targets
    labels = targets.membership.toarray().astype(int) if targets.multilabel else targets.codes
    # A copy, since other methods are reading the same matrix.
    columns = selector.fit(task.matrix.copy(), labels).get_support(indices=True)
    return Selection(columns, np.zeros(len(columns)))


NEED_COUNTS = ("nb", "bernoulli-nb", "rules")
_FEW = 3000  # with so few rows or terms, decomposing all their products is quicker than iterating


@dataclass(frozen=True)
class Reduction:
    """LSA or PCA, and the weighting of the counts that it starts from."""

    name: str
    weighting: str

    def components(
        self, data: TrainingData, terms: SelectedTerms, settings: TrainSettings, k: int
    ) -> SelectedTerms:
        """Return the training rows' first k components of the terms, or all that there are."""
        from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD

        start = perf_counter()
        task = data.fitting_task(terms, settings)
        rows, width = task.matrix.shape
        k = min(k, rows - 1, width - 1)
        if k < 1:
            raise InputError(f"{self.name} needs at least two terms and two rows.")
        weighting = SCHEMES[self.weighting](count_table(task.matrix, task.targets, task.n_jobs))

        def weighted(counts: Matrix) -> Matrix:
            return weighting.apply(SparseRows.of(counts)).matrix(width)

        if self.name == "lsa":
            mixer = TruncatedSVD(k, algorithm="arpack", random_state=task.seed)
        elif rows <= min(width, _FEW):
            mixer = KernelPCA(k, kernel="linear", eigen_solver="dense")
        else:
            solver = "covariance_eigh" if width <= _FEW else "arpack"
            mixer = PCA(k, svd_solver=solver, random_state=task.seed)

        def project(corpus: Corpus) -> Matrix:
            return sp.csr_array(mixer.transform(weighted(terms.counts_in(corpus))))

        training = sp.csr_array(mixer.fit_transform(weighted(task.matrix)))
        names = [str(number) for number in range(training.shape[1])]
        vocabulary = Vocabulary.of(names, ["word"] * len(names))
        seconds = perf_counter() - start
        found = SelectedTerms(
            vocabulary, np.zeros(len(names)), project, rows, terms.seconds + seconds
        )
        found.remember(data.dataset.corpus, training)
        return found


def split_reduction(spec: Any, weighting: str | None) -> tuple[Any, Reduction | None]:
    """Split `hybrid+pca` into a method and a reduction. `pca` alone starts from every term."""
    method, _, last = spec.rpartition("+") if isinstance(spec, str) else ("", "", "")
    if last not in REDUCTIONS:
        return spec, None
    return method or "none", Reduction(last, weighting or "sublinear-tf-idf")
