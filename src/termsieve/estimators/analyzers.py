"""From the parameters that `TermVectorizer` shares with `CountVectorizer` to an `Analyzer`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Self

from msgspec.structs import replace as replace_settings
from sklearn.feature_extraction.text import CountVectorizer

from termsieve.estimators.base import TextEstimator
from termsieve.support.errors import InputError, check_name, warn
from termsieve.text import custom
from termsieve.text.analyzer import Analyzer, Step
from termsieve.text.character_ngrams import (
    CharacterNgrams,
    WindowTokenizer,
    evenly_spaced,
)
from termsieve.text.counting import TermLimits
from termsieve.text.inputs import BREAK, COLUMN_SEPARATOR
from termsieve.text.languages import character_folds
from termsieve.text.preparing import prepare
from termsieve.text.settings import TEXT_OPTIONS, Preparation
from termsieve.text.tokenizer import Tokenizer

_SHARED: tuple[str, ...] = ("input", "encoding", "decode_error", "analyzer")
_SHARED += ("preprocessor", "strip_accents", "tokenizer", "token_pattern")
# The parameters of scikit-learn's other vectorizers.
_EQUIVALENTS = {
    **dict.fromkeys(
        ("norm", "use_idf", "smooth_idf", "sublinear_tf"),
        "give it to a TfidfTransformer after this step",
    ),
    "n_features": "use max_features",
    "alternate_sign": "leave it out, since no terms share a column",
}
_FOR_THE_SCANNER = ("digits", "emoji", "symbols")
_FOR_WORDS = (
    "stop_words",
    "tokenizer",
    "token_pattern",
    "preset",
    "language",
    "stemmer",
    *_FOR_THE_SCANNER,
)
_FOR_TEXTS: tuple[str, ...] = (
    "preprocessor",
    "strip_accents",
    "ngram_range",
    "strip_markup",
    "strip_mail",
)
_FOR_TEXTS += ("split_identifiers",)


class AnalyzerSettings(TextEstimator):
    """The part of `TermVectorizer` that decides which terms a document has."""

    analyzer: str | Step
    ngram_range: tuple[int, int]
    token_pattern: str | None
    tokenizer: Step | None
    preprocessor: Step | None
    input: str

    def __new__(cls, *_: Any, **params: Any) -> Self:
        _refuse_foreign(params.keys() - cls._get_param_names())
        return object.__new__(cls)

    def set_params(self, **params: Any) -> Self:
        """Set parameters.

        Parameters
        ----------
        **params : dict
            The new values, by name.

        Returns
        -------
        TermVectorizer
            The vectorizer itself.
        """
        _refuse_foreign(params.keys() - self._get_param_names())
        super().set_params(**params)
        return self

    def get_stop_words(self) -> frozenset[str] | None:
        """List the stop words.

        Returns
        -------
        frozenset of str, or None
            The words that are removed, if there are any.
        """
        return frozenset(self._preparation().stop_words) or None

    def build_analyzer(self) -> Callable[[Any], list[str]]:
        """Build the function that finds the terms of one document.

        Returns
        -------
        callable
            From a document to the list of its terms.
        """
        return self._new_analyzer()

    def build_preprocessor(self) -> Callable[[Any], Any]:
        """Build the function that rewrites a text before it is split.

        Returns
        -------
        callable
            It does the work of ``lowercase`` and ``strip_accents``, or is ``preprocessor``.
        """
        rewrite: Step = self._source(self._preparation()).build_preprocessor()
        return rewrite

    def build_tokenizer(self) -> Callable[[Any], Iterable[str]]:
        """Build the function that splits a text.

        Returns
        -------
        callable
            From a text to its words, before stop words and stemming.
        """
        if self.tokenizer is None and self.token_pattern is None:
            switches = {name: getattr(self._preparation(), name) for name in _FOR_THE_SCANNER}
            scanner = Tokenizer(prepare(lowercase=False, **switches))
            return Analyzer(scanner, (1, 1), *_reading(CountVectorizer()))
        split: Callable[[Any], Iterable[str]] = self._source(self._preparation()).build_tokenizer()
        return split

    def _preparation(self, keep_case: bool = False) -> Preparation:
        options = {name: getattr(self, name) for name in TEXT_OPTIONS}
        if keep_case or self.preprocessor is not None:
            options["lowercase"] = False
        return prepare(self.tokenizer is not None or self.token_pattern is not None, **options)

    def _source(self, preparation: Preparation) -> CountVectorizer:
        """Return a CountVectorizer to build the steps on single texts. It counts nothing."""
        check_name("input", self.input, ("content", "filename", "file"))
        given = {name: getattr(self, name) for name in _SHARED}
        return CountVectorizer(lowercase=preparation.lowercase, **given)

    def _overrides(self, method: str) -> bool:
        """Subclasses of CountVectorizer change it by overriding its `build_` methods."""
        return getattr(type(self), method) is not getattr(AnalyzerSettings, method)

    def _new_analyzer(self) -> Analyzer:
        preparation = self._preparation(keep_case=self._overrides("build_preprocessor"))
        fewest, most = TermLimits(self.ngram_range).ngram_range
        source = self._source(preparation)
        if callable(self.analyzer):
            return own_analyzer(self.analyzer, source)
        for step in "preprocessor", "tokenizer":
            if self._overrides(f"build_{step}"):
                setattr(source, step, getattr(self, f"build_{step}")())
        is_word = check_name("analyzer", self.analyzer, ("word", "char", "char_wb")) == "word"
        build = _word_analyzer if is_word else _character_analyzer
        return build(source, preparation, (int(fewest), int(most)))

    def _fitting_analyzer(self) -> Analyzer:
        self._warn_of_unused()
        if self._overrides("build_analyzer"):
            return own_analyzer(self.build_analyzer())
        return self._new_analyzer()

    def _warn_of_unused(self) -> None:
        unused: dict[str, str] = {}
        for name in "token_pattern", "tokenizer":
            if getattr(self, name) is not None:
                others = {*_FOR_THE_SCANNER, "token_pattern"} - {name}
                unused |= dict.fromkeys(sorted(others), f"{name!r} is not None")
        if self.analyzer != "word":
            unused |= dict.fromkeys(_FOR_WORDS, "'analyzer' != 'word'")
        if callable(self.analyzer):
            unused |= dict.fromkeys(_FOR_TEXTS, "'analyzer' is callable")
        for name, reason in unused.items():
            value = getattr(self, name)
            if value is not None and not (
                isinstance(value, str | tuple) and value in ("auto", (1, 1))
            ):
                warn(f"The parameter {name!r} will not be used since {reason}.")


def _word_analyzer(
    source: CountVectorizer, preparation: Preparation, sizes: tuple[int, int]
) -> Analyzer:
    """Build the analyzer for words and phrases. `source` holds scikit-learn's parameters."""
    rewrite = source.build_preprocessor()
    pattern = source.token_pattern
    before, later = ((rewrite,), str) if _rewrites_whole_texts(source) else ((), rewrite)
    if source.tokenizer is None and pattern is None:
        tokenizer = Tokenizer(_without_markup(preparation) if before else preparation)
        if source.strip_accents and not before:
            strip = CountVectorizer(lowercase=False, strip_accents=source.strip_accents)
            tokenizer = custom.UnaccentedTokenizer(preparation, strip.build_preprocessor())
        return Analyzer(
            tokenizer, sizes, *_reading(source), preparation if before else Preparation(), before
        )

    folds = character_folds(preparation)
    if source.tokenizer is None and custom.is_simple(pattern) and not folds:
        tokenizer = custom.PatternTokenizer(preparation, pattern, later)
        return Analyzer(tokenizer, sizes, *_reading(source), preparation, before)
    fold = (partial(_translated, str.maketrans(folds)),) if folds else ()
    steps = *fold, rewrite, partial(_split, source.build_tokenizer()), custom.joined_tokens
    stop_words = [word.translate(str.maketrans(folds)) for word in preparation.stop_words]
    stop_words = [word.lower() for word in stop_words] if preparation.lowercase else stop_words
    tokenizer = custom.GivenTokenizer(replace_settings(preparation, stop_words=tuple(stop_words)))
    return Analyzer(tokenizer, sizes, *_reading(source), preparation, steps)


def _character_analyzer(
    source: CountVectorizer, preparation: Preparation, sizes: tuple[int, int]
) -> Analyzer:
    """Build the analyzer for `char` or `char_wb`."""
    rewrite = source.build_preprocessor()
    preparation = custom.without_word_rules(preparation)
    ngrams = CharacterNgrams(*sizes, inside_words=source.analyzer == "char_wb")
    if not ngrams.inside_words:
        steps = rewrite, evenly_spaced
        return Analyzer(
            WindowTokenizer(sizes[1]), sizes, *_reading(source), preparation, steps, ngrams
        )
    before, later = ((rewrite,), str) if _rewrites_whole_texts(source) else ((), rewrite)
    tokenizer = custom.PatternTokenizer(preparation, custom.NO_SPACES, later)
    return Analyzer(tokenizer, sizes, *_reading(source), preparation, before, ngrams)


def own_analyzer(analyze: Step, source: CountVectorizer | None = None) -> Analyzer:
    """Build the analyzer that takes each string from the user's function as a term."""
    reading = _reading(source or CountVectorizer())
    steps = analyze, _terms, custom.joined_tokens
    return Analyzer(custom.GivenTokenizer(Preparation()), (1, 1), *reading, steps=steps)


def _refuse_foreign(names: set[str]) -> None:
    for name in sorted(names & _EQUIVALENTS.keys()):
        raise InputError(f"TermVectorizer has no parameter {name!r}; {_EQUIVALENTS[name]}.")


def _terms(found: Any) -> Any:
    if not isinstance(found, str):
        return found
    warn("The analyzer gave one string, so its characters are counted; give a list of terms.")
    return list(found)


def _reading(source: CountVectorizer) -> tuple[Step, bool]:
    return source.decode, source.input != "content"


def _rewrites_whole_texts(source: CountVectorizer) -> bool:
    return source.preprocessor is not None or callable(source.strip_accents)


def _without_markup(preparation: Preparation) -> Preparation:
    return replace_settings(preparation, strip_markup=False, strip_mail=False)


def _translated(table: dict[int, str], text: str) -> str:
    return text.translate(table)


def _split(tokenize: Step, document: Any) -> Any:
    if not isinstance(document, str) or COLUMN_SEPARATOR not in document:
        return tokenize(document)
    columns = document.split(COLUMN_SEPARATOR)
    return [token for column in columns for token in (BREAK, *tokenize(column))]
