"""Stemmers and lemmatizers, applied once to each distinct word."""

from collections.abc import Callable
from functools import partial

from termsieve.text.languages.affixes import Rules
from termsieve.text.languages.arabic import light10, merge_spellings
from termsieve.text.languages.catalogue import known_languages
from termsieve.text.languages.normalization import character_folds
from termsieve.text.settings import Preparation

WordRule = Callable[[list[str]], list[str]]

LIBRARY_STEMMERS = ("porter", "snowball", "lemma")  # these are code, and not data
# No language has longer words, and some stemmers take quadratic time on a long run of letters.
_LONGEST_WORD = 100


def word_rule(preparation: Preparation) -> WordRule | None:
    """Return the function that maps words to their stems, or None if words stay unchanged.

    A word's term never depends on the other words, and threads may share the function.
    """
    if preparation.language is None or preparation.stemmer not in LIBRARY_STEMMERS:
        return own_rules(preparation)
    language = known_languages()[preparation.language]
    rule: WordRule
    match preparation.stemmer:
        case "porter":
            rule = partial(_snowball, "porter")
        case "snowball":
            rule = partial(_snowball, language.name)
        case _:
            rule = partial(_lemmas, language.lemmas, preparation)
    if preparation.tokenizer_version > 1:
        rule = partial(_sparing_contractions, rule)
    return partial(_then_merge_arabic_spellings, rule) if language.code == "ar" else rule


def own_rules(preparation: Preparation) -> Rules | None:
    """Return the rules for words, if any, of settings that name none of `LIBRARY_STEMMERS`."""
    if preparation.language == "ar":
        return light10 if preparation.stemmer else merge_spellings
    if preparation.language != "am":
        return None
    if preparation.stemmer:
        from termsieve.text.languages.amharic import stem

        return stem
    from termsieve.text.languages.ethiopic import normalise

    return normalise


def _sparing_contractions(rule: WordRule, words: list[str]) -> list[str]:
    """Leave clitics and negations as they are: the lemma of "don't" would be "do"."""
    pairs = zip(words, rule(words), strict=True)
    return [
        word if "'" in word and (word[0] == "'" or word.isascii()) else stem for word, stem in pairs
    ]


def _then_merge_arabic_spellings(rule: WordRule, words: list[str]) -> list[str]:
    return merge_spellings(rule(words))


def _snowball(algorithm: str, words: list[str]) -> list[str]:
    import Stemmer

    # A stemmer holds state, so each call has its own. Its cache is no use on distinct words.
    stemmer = Stemmer.Stemmer(algorithm, 0)
    stems = stemmer.stemWords([word if len(word) <= _LONGEST_WORD else "" for word in words])
    # Porter reduces "s" to nothing.
    return [stem or word for stem, word in zip(stems, words, strict=True)]


def _lemmas(code: str, preparation: Preparation, words: list[str]) -> list[str]:
    from simplemma.strategies import DefaultStrategy

    look_up = DefaultStrategy().get_lemma
    folds = str.maketrans(character_folds(preparation))

    def lemma(word: str) -> str:
        if not 1 < len(word) <= _LONGEST_WORD or word[0].isdigit():
            return word
        # Case folding wrote the Greek final sigma as σ, which no dictionary does.
        found = look_up(word[:-1] + "ς" if word[-1] == "σ" else word, code)
        if not found or " " in found:
            return word
        return found.translate(folds).casefold() if preparation.lowercase else found

    return [lemma(word) for word in words]
