"""Validation of a user's text options, and their resolution into a `Preparation`."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from termsieve.support.errors import InputError, check_name, warn
from termsieve.text.fields import check_fields
from termsieve.text.inputs import as_texts
from termsieve.text.languages.catalogue import Language, find_language, known_languages, stop_list
from termsieve.text.settings import TEXT_OPTIONS, TOKENIZER_VERSION, Preparation
from termsieve.text.tokenizer import Tokenizer

# All four tokenise and lower the case. NP1 and NP3 remove stop words; NP2 and NP3 apply "regular
# filtering", which removes whatever is not a letter.
PRESETS: dict[str, dict[str, bool]] = {
    "np0": {"symbols": True, "emoji": True, "stop_words": False},
    "np1": {"symbols": True, "emoji": True, "stop_words": True},
    "np2": {"symbols": False, "emoji": False, "digits": False, "stop_words": False},
    "np3": {"symbols": False, "emoji": False, "digits": False, "stop_words": True},
}
# Each stemmer, with the language that it implies when none is given.
_IMPLIED = {"porter": "en", "snowball": "en", "lemma": "en", "light10": "ar", "amharic": "am"}
STEMMERS = ("auto", "none", *_IMPLIED)
# Thai, Lao, Myanmar, Khmer and hiragana, but for を: a word's letters are also inside other words.
_SYLLABLES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u3091\u3093-\u309f"
_UNSPACED = f"[{_SYLLABLES}\u3092\u3400-\u9fff]"


def prepare(
    whole_words: bool = False,
    /,
    *,
    preset: str | None = None,
    language: str | None = None,
    stemmer: str | None = "auto",
    stop_words: bool | str | Iterable[str] | None = None,
    **given: bool | None,
) -> Preparation:
    """Resolve text options to a `Preparation`. None means the preset's value, or the default.

    A language turns on its default stemmer and removes no stop words. `stop_words` is True for the
    language's list (English without a language), the name of a language, or the words themselves.
    `whole_words` says that the user's own tokenizer will find the words of scripts without spaces.
    """
    switches: dict[str, Any] = (
        {} if preset is None else dict(PRESETS[_choice("preset", preset, PRESETS)])
    )
    preset_stop_words = switches.pop("stop_words", False)
    for name in given:
        check_name("text option", name, TEXT_OPTIONS)
    switches |= {name: _switch(name, value) for name, value in given.items() if value is not None}

    stemmer = "auto" if stemmer is None else _choice("stemmer", stemmer, STEMMERS)
    language = _IMPLIED.get(stemmer) if language is None else language
    found = None if language is None else find_language(language)
    if stemmer == "auto":
        stemmer = found.stemmers[0] if found and found.stemmers else "none"
    choice = preset_stop_words if stop_words is None else stop_words
    words = _stop_words(choice, found, lowercase=switches.get("lowercase", True))
    if not whole_words:
        words -= _inside_other_words(
            words, is_own=isinstance(choice, Iterable) and not isinstance(choice, str)
        )
    preparation = Preparation(
        language=found.code if found else None,
        stemmer=None if stemmer == "none" else stemmer,
        stop_words=tuple(sorted(words)),
        tokenizer_version=TOKENIZER_VERSION,
        **switches,
    )
    check_preparation(preparation)
    return preparation


def check_preparation(preparation: Preparation) -> None:
    """Refuse bad fields, an unknown language or stemmer, or a pair that does not go together."""
    check_fields(preparation.fields)
    code = preparation.language
    stemmer = preparation.stemmer
    if code is not None:
        check_name("language code", code, known_languages())
    if stemmer is None:
        return
    check_name("stemmer", stemmer, _IMPLIED)
    if code is None:
        raise InputError(f"The stemmer {stemmer!r} needs a language; name one.")
    language = known_languages()[code]
    if stemmer not in language.stemmers:
        raise InputError(
            f"There is no {stemmer!r} stemmer for {language.name.title()}; "
            f"choose {' or '.join([*language.stemmers, 'none'])}."
        )


def _choice(what: str, name: object, valid: Iterable[str]) -> str:
    return check_name(what, name.lower() if isinstance(name, str) else name, list(valid))


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _stop_words(choice: object, language: Language | None, *, lowercase: bool) -> set[str]:
    if isinstance(choice, bool | np.bool_):
        return _listed(language or find_language("en"), lowercase) if choice else set()
    if isinstance(choice, str):
        try:
            language = find_language(choice)
        except InputError as error:
            raise InputError(
                f"stop_words takes a list of words, or the name of a language. {error}"
            ) from None
        return _listed(language, lowercase)
    if not isinstance(choice, Iterable):
        raise InputError(f"stop_words must be True, False or a list of words, not {choice!r}.")
    words = list(choice)
    for word in words:
        if not isinstance(word, str):
            raise InputError(f"Stop words must be strings, and {word!r} is not; remove it.")
    return {word.strip() for word in words} - {""}


def _inside_other_words(words: set[str], *, is_own: bool) -> set[str]:
    """Return the stop words of scripts without spaces that would take pieces out of other words."""
    unspaced = [word for word in words if not word.isascii() and re.search(_UNSPACED, word)]
    if not unspaced:
        return set()
    _, tokens = Tokenizer(Preparation(tokenizer_version=TOKENIZER_VERSION)).scan(as_texts(unspaced))
    unusable = {
        word
        for word, pieces in zip(unspaced, np.diff(tokens.offsets), strict=True)
        if pieces > 1 or (not is_own and re.search(f"[{_SYLLABLES}]", word))
    }
    if unusable:
        warn(
            f"{len(unusable):,} of {len(words):,} stop words, such as {min(unusable)}, are not "
            "removed: without spaces, they cannot be told from pieces of other words. "
            "TermVectorizer removes them if you give it a tokenizer."
        )
    return unusable


def _listed(language: Language, lowercase: bool) -> set[str]:
    words = set(stop_list(language))
    # Where case is kept, "The" is still a stop word, but "US" and "WHO" are not.
    return words if lowercase else words | {word.capitalize() for word in words}
