"""Which settings each target can reproduce. This module is cheap to import, for `train`."""

from termsieve.text.languages.stemmers import LIBRARY_STEMMERS, own_rules
from termsieve.text.settings import Preparation

PROGRAMS = ("python", "javascript")
DATABASES = ("duckdb", "postgres")
LINEAR_CLASSIFIERS = ("logistic", "svm", "nb", "bernoulli-nb", "omp")


def why_not_exported(
    preparation: Preparation, classifier: str = "logistic", target: str | None = None
) -> str | None:
    """Return a sentence on what keeps such a model from `target`, or None if nothing does.

    Without a target, the sentence is about any of them, and says which.
    """
    if classifier not in LINEAR_CLASSIFIERS:
        return (
            f"Only linear models can be exported, and {classifier} is not linear; train with the "
            "classifier logistic, svm, nb or bernoulli-nb."
        )
    if preparation.stemmer in LIBRARY_STEMMERS:
        return (
            f"An exported model cannot reproduce the {preparation.stemmer} stemmer; train with "
            "--stemmer none (word parts do much of a stemmer's work)."
        )
    if preparation.strip_mail:
        return (
            "An exported model cannot reproduce --strip-mail; train without it, on texts that you "
            "clean yourself."
        )
    if target not in PROGRAMS and own_rules(preparation):
        return (
            f"A model with --language {preparation.language} exports to Python and JavaScript, but "
            "not to SQL; for SQL, train without --language and --stemmer."
        )
    return None
