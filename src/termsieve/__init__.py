"""Find the few terms that tell classes of text apart.

`TermClassifier` learns a small classifier from labelled texts, and `load` opens a saved one.
`select` lists the terms that mark each class. `compare` measures selection methods side by side.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from termsieve.support import __version__ as __version__

if TYPE_CHECKING:
    from termsieve.comparison.api import compare as compare
    from termsieve.comparison.results import Comparison as Comparison
    from termsieve.estimators.classifier import TermClassifier as TermClassifier
    from termsieve.estimators.evaluation import evaluate as evaluate
    from termsieve.estimators.genetic import EnhancedGeneticSelector as EnhancedGeneticSelector
    from termsieve.estimators.genetic import GeneticSelector as GeneticSelector
    from termsieve.estimators.itemsets import AssociativeClassifier as AssociativeClassifier
    from termsieve.estimators.itemsets import ItemsetSelector as ItemsetSelector
    from termsieve.estimators.pursuit import PursuitClassifier as PursuitClassifier
    from termsieve.estimators.pursuit import PursuitSelector as PursuitSelector
    from termsieve.estimators.selectors import FilterSelector as FilterSelector
    from termsieve.estimators.selectors import SieveSelector as SieveSelector
    from termsieve.estimators.vectorizer import TermVectorizer as TermVectorizer
    from termsieve.model.model import Model as Model
    from termsieve.model.model import load as load
    from termsieve.querying.result import Query as Query
    from termsieve.reading.choosing import merge_classes as merge_classes
    from termsieve.support.errors import InputError as InputError
    from termsieve.support.errors import TermsieveWarning as TermsieveWarning
    from termsieve.training.estimate import Estimate as Estimate
    from termsieve.workflows.audit import audit as audit
    from termsieve.workflows.counts import TermCounts as TermCounts
    from termsieve.workflows.diff import diff as diff
    from termsieve.workflows.papers.reproduce import Reproduction as Reproduction
    from termsieve.workflows.papers.reproduce import reproduce as reproduce
    from termsieve.workflows.query import query as query
    from termsieve.workflows.select import select as select
    from termsieve.workflows.suggest import suggest as suggest
    from termsieve.workflows.term_list import TermList as TermList


# Each name is imported on first use, so that `load` and the command line start quickly.
_HOMES = {
    "AssociativeClassifier": "estimators.itemsets",
    "Comparison": "comparison.results",
    "EnhancedGeneticSelector": "estimators.genetic",
    "Estimate": "training.estimate",
    "FilterSelector": "estimators.selectors",
    "GeneticSelector": "estimators.genetic",
    "InputError": "support.errors",
    "ItemsetSelector": "estimators.itemsets",
    "Model": "model.model",
    "PursuitClassifier": "estimators.pursuit",
    "PursuitSelector": "estimators.pursuit",
    "Query": "querying.result",
    "SieveSelector": "estimators.selectors",
    "TermClassifier": "estimators.classifier",
    "TermCounts": "workflows.counts",
    "TermList": "workflows.term_list",
    "TermVectorizer": "estimators.vectorizer",
    "TermsieveWarning": "support.errors",
    "audit": "workflows.audit",
    "compare": "comparison.api",
    "reproduce": "workflows.papers.reproduce",
    "Reproduction": "workflows.papers.reproduce",
    "diff": "workflows.diff",
    "evaluate": "estimators.evaluation",
    "load": "model.model",
    "merge_classes": "reading.choosing",
    "query": "workflows.query",
    "select": "workflows.select",
    "suggest": "workflows.suggest",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'termsieve' has no attribute {name!r}")
    return getattr(import_module(f"termsieve.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
