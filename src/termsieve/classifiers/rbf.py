"""The SVM with an RBF kernel, fitted by LIBSVM and stored as plain arrays."""

import numpy as np

from termsieve.classifiers.base import require_one_label
from termsieve.classifiers.trees import single_precision
from termsieve.counts.targets import Targets
from termsieve.model.examples import Examples
from termsieve.model.support_vectors import SupportVectors
from termsieve.support.arrays import Matrix, SparseRows, significant


def fit_rbf(matrix: Matrix, targets: Targets, cost: float, gamma: float | None) -> SupportVectors:
    """Fit a machine for each pair of classes, all of which must have rows of some weight.

    Without `gamma`, it is 1 / (terms × the variance of all values), as in scikit-learn.
    """
    from sklearn.svm import SVC

    require_one_label("svm with the rbf kernel", targets)
    rows = np.flatnonzero(targets.weights)
    matrix = single_precision(matrix[rows])
    if gamma is None:
        values = matrix.data.astype(float)
        cells = matrix.shape[0] * matrix.shape[1]
        variance = (values**2).sum() / cells - (values.sum() / cells) ** 2
        gamma = float(significant(1 / (matrix.shape[1] * variance), 6)) if variance > 0 else 1.0
    machine = SVC(C=cost, gamma=gamma).fit(matrix, targets.codes[rows], targets.weights[rows])
    sign = -1 if len(targets.classes) == 2 else 1  # scikit-learn turns a lone machine around
    return SupportVectors(
        Examples(SparseRows.of(matrix[machine.support_]), matrix.shape[1]),
        machine.n_support_.astype(np.int64),
        significant(sign * np.ascontiguousarray(machine.dual_coef_.toarray().T), 6),
        significant(sign * machine.intercept_, 6),
        gamma,
    )
