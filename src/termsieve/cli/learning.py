"""The options that say how to learn, and their translation into settings."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from click import option

from termsieve.cli.options import Given, InputPath, switch, together
from termsieve.support.errors import InputError
from termsieve.text.settings import SWITCHES, TEXT_OPTIONS
from termsieve.training import defaults

if TYPE_CHECKING:
    from termsieve.training.settings import TrainSettings


def _text_switch(name: str, help: str) -> Callable[[Any], Any]:
    flag = name.replace("_", "-")
    return switch(f"--{flag}/--no-{flag}", help)


cleaning = together(
    option("--stemmer", metavar="NAME", help="none, porter, snowball, lemma, light10 or amharic."),
    switch("--stop-words/--no-stop-words", "Remove the language's stop words."),
    option("--stop-list", type=InputPath(), metavar="FILE", help="Remove the words in this file."),
    option("--preset", metavar="NAME", help="np0, np1, np2 or np3."),
    *(_text_switch(name, help) for name, help in SWITCHES.items()),
)
preparation = together(
    option("--language", metavar="CODE", help="Normalise and stem this language: en, am, ar, ..."),
    cleaning,
)
ngrams = option("--ngrams", metavar="N|N-M", help="Terms of up to N words, or of N to M.")
candidates = together(
    switch("--whole-words", "No word parts, phrases or symbols for sieve."),
    ngrams,
    option("--min-df", metavar="N|SHARE", help="Only terms in at least this many texts."),
    option("--max-df", metavar="N|SHARE", help="Only terms in at most this many texts."),
)
settings = together(
    option("--recipe", metavar="NAME", help="A paper's choices: mrf, itemsets, dfga, omp or ega."),
    option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        help="An option of the method or classifier, such as logistic.penalty=1.",
    ),
)
ban_and_force = together(
    option(
        "--ban", multiple=True, metavar="TERM", help="Keep out this word, its parts and phrases."
    ),
    option("--force", multiple=True, metavar="TERM", help="Keep this term in any case."),
)
seed = option(
    "--seed",
    type=int,
    metavar="N",
    help=f"Seed for splits and searches.  [default: {defaults.SEED}]",
)
fitting = together(
    option("--weighting", metavar="NAME", help="contrast, presence, counts, [sublinear-]tf-idf."),
    option(
        "--class-weight",
        metavar="HOW",
        help=f"auto, balanced, none, or A=2,B=1.  [default: {defaults.CLASS_WEIGHT}]",
    ),
    option(
        "--tolerance",
        type=float,
        metavar="F1",
        help="Keep the fewest terms whose validated macro-F1 is within this of the best size's.",
    ),
)
operating_point = together(
    option(
        "--min-precision",
        multiple=True,
        metavar="LABEL=P",
        help="Find most of this class at this precision. P alone is for every class.",
    ),
    option(
        "--min-recall",
        multiple=True,
        metavar="LABEL=R",
        help="Find this share of this class, as precisely as possible.",
    ),
    option(
        "--min-accuracy",
        type=float,
        metavar="A",
        help="Leave unsure texts unanswered, so that the answers are this accurate.",
    ),
    option(
        "--out-of-scope",
        type=InputPath(),
        multiple=True,
        metavar="FILE",
        help="Texts that belong to no class; such texts get no answer.",
    ),
)


def given_choices(given: Given) -> Given:
    """Return the options that were given, as the arguments of `make_settings`."""
    choices = {name: value for name, value in given.items() if value not in (None, ())}
    if "ngrams" in choices:
        fewest, _, most = choices.pop("ngrams").rpartition("-")
        choices["ngram_range"] = _number("--ngrams", fewest or "1"), _number("--ngrams", most)
    for name in choices.keys() & {"min_df", "max_df"}:
        choices[name] = _number("--" + name.replace("_", "-"), choices[name])
    if "=" in choices.get("class_weight", ""):
        pairs = (_pair("--class-weight", pair) for pair in choices["class_weight"].split(","))
        choices["class_weight"] = {name: _number("--class-weight", value) for name, value in pairs}
    for name in choices.keys() & {"min_precision", "min_recall"}:
        flag = "--" + name.replace("_", "-")
        first, *others = choices[name]
        is_for_all = not others and "=" not in first and first.lstrip(".")[:1].isdecimal()
        choices[name] = _number(flag, first) if is_for_all else numbers_by_name(flag, choices[name])
    settings = choices.pop("settings", ())
    if "recipe" in choices:
        from termsieve.training.recipes import with_recipe

        choices = with_recipe(choices.pop("recipe"), choices)
    if settings:
        from termsieve.cli.assignments import assign_to_one

        choices |= assign_to_one(choices, settings)
    if "stop_list" in choices:
        choices["stop_words"] = _stop_list(choices.pop("stop_list"), choices)
    return choices


def take_settings(given: Given) -> "TrainSettings":
    """Return the training settings that the remaining options describe."""
    from termsieve.training.settings import make_settings

    return make_settings(**given_choices(given))


def _stop_list(path: str, choices: Given) -> list[str]:
    from termsieve.text.preparing import prepare
    from termsieve.workflows.files import words_in

    default = prepare(language=choices.get("language"), stop_words=choices.get("stop_words"))
    return [*default.stop_words, *words_in(path)]


def _pair(name: str, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{name} takes NAME=VALUE, and {text!r} has no equals sign.")
    return key.strip(), value.strip()


def numbers_by_name(flag: str, texts: Sequence[str]) -> dict[str, float]:
    """Read repeated NAME=NUMBER options. A name may itself contain an equals sign."""
    found = {}
    for text in texts:
        name, equals, value = text.rpartition("=")
        if not equals:
            raise InputError(f"{flag} takes NAME=NUMBER, and {text!r} has no equals sign.")
        if name.strip() in found:
            raise InputError(f"{flag} names {name.strip()!r} twice; give it once.")
        found[name.strip()] = _number(flag, value.strip())
    return found


def _number(name: str, text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise InputError(f"{name} takes a number, not {text!r}.") from None


def sets_text_options(given: Given) -> bool:
    """Return whether any option says how texts are prepared or cut into terms."""
    return any(
        given.get(name) is not None for name in (*TEXT_OPTIONS, "stop_list", "ngrams", "recipe")
    )
