"""Texts to a sparse matrix of counts, as a scikit-learn transformer."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_array, check_is_fitted

from termsieve.counts.table import count_table
from termsieve.counts.targets import encode_targets
from termsieve.counts.terms import TermTable
from termsieve.estimators.analyzers import AnalyzerSettings, own_analyzer
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError, warn
from termsieve.text.analyzer import Analyzer
from termsieve.text.counting import TermLimits
from termsieve.text.custom import GivenTokenizer
from termsieve.text.strings import GAP, StringArray


class TermVectorizer(TransformerMixin, AnalyzerSettings, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Count the words, phrases or character n-grams of texts in any script.

    It takes every parameter of scikit-learn's `CountVectorizer`; docs/vectorizer.md compares them.

    Parameters
    ----------
    analyzer : {"word", "char", "char_wb"} or callable, default="word"
        Words, character n-grams, those inside words, or your function from a document to terms.
    ngram_range : (int, int), default=(1, 1)
        The fewest and the most words, or characters, of a term; at most 10.
    min_df, max_df : int or float, default=1 and 1.0
        Keep terms found in at least, and at most, this many documents. A float is a share.
    max_features : int, optional
        Keep only so many terms, the most frequent. Of equally frequent ones, the first stay.
    vocabulary : mapping or iterable, optional
        Count just these terms, in this order. It needs no fitting.
    binary : bool, default=False
        Count a term at most once in a document.
    token_pattern : str, optional
        A regular expression for a word, in place of the built-in scanner.
    tokenizer : callable, optional
        Your own function from a text to its words, in place of the built-in scanner.
    strip_accents : {"ascii", "unicode"} or callable, optional
        Remove accents, as `CountVectorizer` does.
    preprocessor : callable, optional
        Your own function from a document to a text, in place of `lowercase` and `strip_accents`.
    input, encoding, decode_error : default="content", "utf-8" and "strict"
        With "filename" or "file", documents are paths or open files. Bytes are decoded so.
    preset : {"np0", "np1", "np2", "np3"}, optional
        A named set of the options below; see docs/languages.md. By default words are only folded.
    language : str, optional
        A language's name or code. It turns on that language's spelling rules and its stemmer.
    stemmer : str, default="auto"
        The language's own stemmer, "none", or the name of another.
    stop_words : bool, str or iterable of str, optional
        True for the language's list, the name of a language, or the words to remove.
    lowercase, digits, emoji : bool, optional
        Ignore letter case, keep digits, and keep emoji. Each is on by default.
    symbols : bool, optional
        Count each punctuation mark or symbol as a word.
    strip_markup, strip_mail : bool, optional
        Remove HTML tags, and remove mail headers and quoted replies.
    split_identifiers : bool, optional
        Split words written in camelCase or snake_case.
    dtype : NumPy type, default=numpy.int32
        The type of the counts.
    n_jobs : int, optional
        Threads to use; all cores by default. The result does not depend on it.

    Attributes
    ----------
    vocabulary_ : dict
        Each term's column. Terms are sorted by code point.
    fixed_vocabulary_ : bool
        Whether the vocabulary was given.

    Examples
    --------
    >>> import termsieve as ts
    >>> vectorizer = ts.TermVectorizer()
    >>> vectorizer.fit_transform(["Tea, tea 👍", "ሰላም፡ዓለም።"]).toarray().tolist()
    [[2, 0, 0, 1], [0, 1, 1, 0]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['tea', 'ሰላም', 'ዓለም', '👍']
    """

    _seen: TermTable | None  # the counts so far, for partial_fit
    _given: tuple[list[str], Array] | None  # a given vocabulary, and each countable term's column

    def __init__(
        self,
        *,
        analyzer: str | Callable[[Any], Iterable[str]] = "word",
        ngram_range: tuple[int, int] = (1, 1),
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        vocabulary: Mapping[str, int] | Iterable[str] | None = None,
        binary: bool = False,
        token_pattern: str | None = None,
        tokenizer: Callable[[Any], Iterable[str]] | None = None,
        strip_accents: str | Callable[[str], str] | None = None,
        preprocessor: Callable[[Any], Any] | None = None,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        preset: str | None = None,
        language: str | None = None,
        stemmer: str = "auto",
        stop_words: bool | Iterable[str] | None = None,
        lowercase: bool | None = None,
        digits: bool | None = None,
        emoji: bool | None = None,
        symbols: bool | None = None,
        strip_markup: bool | None = None,
        strip_mail: bool | None = None,
        split_identifiers: bool | None = None,
        dtype: Any = np.int32,
        n_jobs: int | None = None,
    ) -> None:
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.binary = binary
        self.token_pattern = token_pattern
        self.tokenizer = tokenizer
        self.strip_accents = strip_accents
        self.preprocessor = preprocessor
        self.input = input
        self.encoding = encoding
        self.decode_error = decode_error
        self.preset = preset
        self.language = language
        self.stemmer = stemmer
        self.stop_words = stop_words
        self.lowercase = lowercase
        self.digits = digits
        self.emoji = emoji
        self.symbols = symbols
        self.strip_markup = strip_markup
        self.strip_mail = strip_mail
        self.split_identifiers = split_identifiers
        self.dtype = dtype
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Learn the vocabulary of the texts.

        Parameters
        ----------
        X : iterable of str
            The texts.
        y : None
            Not used.

        Returns
        -------
        TermVectorizer
            The vectorizer itself.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Matrix:
        """Learn the vocabulary, and count its terms in the same texts.

        Parameters
        ----------
        X : iterable of str
            The texts.
        y : None
            Not used.

        Returns
        -------
        sparse matrix of shape (n_texts, n_terms)
            How often each text has each term.
        """
        limits = self._limits()
        analyzer = self._fitting_analyzer()
        if self.fixed_vocabulary_:
            self._fix(analyzer)
            return self.transform(X)
        corpus = analyzer.read(X, self.n_jobs)
        terms, matrix = analyzer.count_all(corpus, limits, self.n_jobs)
        if len(terms) == 0:
            raise InputError(f"That gives an empty vocabulary. {corpus.why_no_terms()}")
        if self.max_features is not None:
            uses = np.bincount(matrix.indices, None if self.binary else matrix.data, len(terms))
            kept = self._most_frequent(uses)
            terms, matrix = terms.take(kept), matrix[:, kept]
        self._learn(analyzer, terms)
        return self._finished(matrix)

    def partial_fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Learn from one more batch. The vocabulary is the one that `fit` would find in them all.

        Columns stay sorted, so new terms move the others: transform after the last batch.

        Parameters
        ----------
        X : iterable of str
            The texts of this batch.
        y : None
            Not used.

        Returns
        -------
        TermVectorizer
            The vectorizer itself.
        """
        if self.fixed_vocabulary_:
            return self
        limits = self._limits()
        seen = getattr(self, "_seen", None)
        if seen is None and self.__sklearn_is_fitted__():
            raise InputError("fit keeps no counts to add to; use partial_fit from the first batch.")
        analyzer = self._analyzer if seen else self._fitting_analyzer()
        corpus = analyzer.read(X, self.n_jobs)
        if len(corpus) == 0:
            return self
        found, matrix = analyzer.count_all(corpus, TermLimits(), self.n_jobs)
        table = count_table(matrix, encode_targets(np.zeros(len(corpus), int)), self.n_jobs)
        batch = TermTable(found, table.detached())
        seen = TermTable.merged([seen, batch]).sorted() if seen else batch
        kept = np.flatnonzero(limits.mask(seen.table.documents.total, round(seen.table.n)))
        uses = seen.table.documents if self.binary else seen.table.occurrences
        self._learn(analyzer, seen.terms.take(kept[self._most_frequent(uses.total[kept])]))
        self._seen = seen
        return self

    def transform(self, X: Iterable[Any]) -> Matrix:
        """Count the known terms in each text.

        Parameters
        ----------
        X : iterable of str
            The texts.

        Returns
        -------
        sparse matrix of shape (n_texts, n_terms)
            How often each text has each term.
        """
        self._require_terms()
        counts = self._counter.count(self._analyzer.texts(X), self._analyzer.tokenizer, self.n_jobs)
        if self._given is None:
            return self._finished(counts.matrix(len(self._counter.terms)))
        names, columns = self._given
        return self._finished(counts._replace(columns=columns[counts.columns]).matrix(len(names)))

    def inverse_transform(self, X: Any) -> list[Array]:
        """List the terms of each row of a matrix.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_texts, n_terms)
            Counts, as `transform` gives them.

        Returns
        -------
        list of ndarray of str
            For each row, the terms that are not zero.
        """
        names = self.get_feature_names_out()
        rows = sp.csr_array(check_array(X, accept_sparse="csr", ensure_min_samples=0) != 0)
        if rows.shape[1] != len(names):
            raise InputError(
                f"X has {rows.shape[1]:,} columns, but there are {len(names):,} terms."
            )
        return [each.astype(str) for each in np.split(names[rows.indices], rows.indptr[1:])[:-1]]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """List the terms.

        Parameters
        ----------
        input_features : None
            Not used.

        Returns
        -------
        ndarray of shape (n_terms,)
            The terms, in the order of their columns.
        """
        return np.fromiter(names := self._names(), object, len(names))

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        # Made on first use: for millions of phrases it takes as long as counting them.
        return {term: column for column, term in enumerate(self._names())}

    @property
    def fixed_vocabulary_(self) -> bool:
        return self.vocabulary is not None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_counter") or self.fixed_vocabulary_

    def _limits(self) -> TermLimits:
        most = self.max_features
        if most is not None and not (isinstance(most, Integral) and int(most) > 0):
            raise InputError(f"max_features is {most!r}; give a whole number above 0, or None.")
        return TermLimits(self.ngram_range, self.min_df, self.max_df)

    def _fix(self, analyzer: Analyzer) -> None:
        """Take the given vocabulary. Terms that no text can give keep their empty columns."""
        names = CountVectorizer(vocabulary=self.vocabulary).get_feature_names_out().tolist()
        if not all(isinstance(name, str) for name in names):
            raise InputError("Every term of the vocabulary must be a str.")
        if isinstance(analyzer.tokenizer, GivenTokenizer) and analyzer.sizes[1] > 1:
            analyzer = own_analyzer(analyzer)  # a token may hold a space
        terms = [analyzer.spelled(name) for name in names]
        lowers = self._preparation().lowercase and not callable(self.analyzer)
        pairs = zip(names, terms, strict=True)
        if idle := [name for name, term in pairs if not term or (lowers and name != name.lower())]:
            warn(
                f"No text can match {len(idle):,} of the vocabulary's terms, such as {idle[0]!r}; "
                "check their letter case, and that ngram_range allows their length."
            )
        columns = np.flatnonzero([bool(term) for term in terms]).astype(np.int32)
        self._learn(analyzer, StringArray.of([term for term in terms if term]), (names, columns))

    def _learn(self, analyzer: Analyzer, terms: StringArray, given: Any = None) -> None:
        self._analyzer = analyzer
        self._seen = None
        self._given = given
        self._counter = analyzer.vocabulary(terms)
        self.__dict__.pop("vocabulary_", None)

    def _require_terms(self) -> None:
        check_is_fitted(self)
        if not hasattr(self, "_counter"):
            self._fix(self._fitting_analyzer())

    def _names(self) -> list[str]:
        self._require_terms()
        if self._given:
            return self._given[0]
        return self._counter.terms.joined().replace(GAP, " ").split("\0")[:-1]

    def _most_frequent(self, uses: Array) -> Array:
        return np.sort(np.argsort(-uses, kind="stable")[: self.max_features])

    def _finished(self, matrix: Matrix) -> Matrix:
        counts = np.ones_like(matrix.data) if self.binary else matrix.data
        matrix.data = counts.astype(self.dtype, copy=False)
        wants_array = get_config().get("sparse_interface") == "sparray"
        return matrix if wants_array else sp.csr_matrix(matrix)
