"""The steps of a query that list the model's terms, and find them among a row's words."""

from termsieve.model.export.description import Description
from termsieve.model.export.sql.dialects import Dialect, Step, double
from termsieve.model.export.sql.fields import field_steps
from termsieve.model.export.sql.grammar import HELD, Grammar
from termsieve.model.linear import WeightRow

_TOKENS = "(SELECT id, unnest(words) AS word FROM split) AS tokens"
_COMMENTS = {
    "word": "The words.",
    "phrase": "The phrases.",
    "part": "The word parts: * is the rest of the word, and # is any digit.",
    "field": "The values of the fields.",
}


def term_tables(model: Description, dialect: Dialect) -> list[Step]:
    """Return a table for each kind of term, and `model_terms`, which has the numbers of all."""
    scope = model.contents.scope
    rows: dict[str, list[list[object]]] = {}
    for column, term in enumerate(model.terms):
        weights = _dense(term.weights, len(model.classes))
        if scope:  # its weight follows those of the classes
            weights.append(float(scope.weights[column]))
        # One string is far quicker to parse than a constant for each class.
        written = " ".join(repr(weight).removesuffix(".0") for weight in weights)
        rows.setdefault(term.kind, []).append([column + 1, term.name, term.scale, written])
    steps = [
        Step(f"model_{kind}s (number, term, scale, weights)", dialect.values(rows[kind]), comment)
        for kind, comment in _COMMENTS.items()
        if kind in rows
    ]
    union = " UNION ALL ".join(f"SELECT * FROM model_{kind}s" for kind in rows)
    body = f"""SELECT number, {double("scale")} AS scale,
    CAST(string_to_array(weights, ' ') AS double precision[]) AS weights
  FROM ({union}) AS listed"""
    return [*steps, Step("model_terms", body, materialized=True)]


def finding_steps(model: Description, dialect: Dialect, grammar: Grammar) -> list[Step]:
    """Return the steps from `split (id, words)` to `found (id, number)`, a row per occurrence."""
    names = {kind: [term.name for term in model.terms if term.kind == kind] for kind in _COMMENTS}
    steps, found = field_steps(model, dialect)

    def held(term: str) -> str:
        """The term as `split` spells it."""
        if not grammar.apostrophes:
            return term
        new = dialect.literal(HELD)
        return f"regexp_replace({term}, {grammar.apostrophe_in_word()}, {new} || '\\1', 'g')"

    by_word = [f"SELECT {held('term')} AS word, number FROM model_words"] if names["word"] else []
    if names["part"]:
        steps += _cutting_steps(names["part"], dialect)
        by_word.append("SELECT word, number FROM cuts JOIN model_parts ON term = part")
    body = "\n  UNION ALL ".join(by_word or ["SELECT '' AS word, 0 AS number"])
    steps.append(Step("word_terms", body, "The terms that each word has.", materialized=True))
    found.append(f"SELECT id, number FROM {_TOKENS}\n  JOIN word_terms USING (word)")

    if names["phrase"]:
        body = f"SELECT number, string_to_array({held('term')}, ' ') AS words FROM model_phrases"
        steps.append(Step("phrase_words", body, materialized=True))
    lengths = {name.count(" ") + 1 for name in names["phrase"]}
    found += [_phrases(length) for length in sorted(lengths)]
    return [*steps, Step("found", "\n  UNION ALL\n  ".join(found), "Each occurrence of a term.")]


def _dense(weights: WeightRow, classes: int) -> list[float]:
    if isinstance(weights, dict):
        return [weights.get(number, 0.0) for number in range(classes)]
    return list(weights)


def _phrases(length: int) -> str:
    """Arrays that are unnested side by side give each word with those that follow it."""
    places = range(1, length + 1)
    runs = ", ".join(f"unnest(words[{n}:]) AS w{n}" for n in places).replace("words[1:]", "words")
    same = " AND ".join(f"w{n} = words[{n}]" for n in places)
    return f"""SELECT id, number FROM (SELECT id, {runs} FROM split) AS runs
  JOIN phrase_words ON {same} AND array_length(words, 1) <= {length}"""


def _cutting_steps(parts: list[str], dialect: Dialect) -> list[Step]:
    """Cut each distinct word, with a space on either side, into pieces of the parts' lengths."""
    anywhere: dict[int, bool] = {}
    for part in parts:
        size = len(f" {part} ".replace(" *", "").replace("* ", ""))
        anywhere[size] = anywhere.get(size, False) or part.startswith("*")
    sizes = dialect.values(sorted(anywhere.items()), packed=True)
    last = "CASE WHEN anywhere THEN length(padded) - size + 1 ELSE 1 END"
    plain = f"translate(word, '0123456789' || {dialect.literal(HELD)}, '##########''')"
    cuts = f"""SELECT word, replace(replace(
    '*' || substr(padded, CAST(start AS integer), size) || '*', '* ', ''), ' *', '') AS part
  FROM (
    SELECT word, padded, size,
      {dialect.series.format(last=last)} AS start
    FROM (
      SELECT word, CASE WHEN left(word, 1) NOT IN ('#', '*')
        THEN ' ' || {plain} || ' ' END AS padded
      FROM (SELECT DISTINCT word FROM {_TOKENS}) AS seen
    ) AS padded_words
    JOIN part_sizes ON size <= length(padded)
  ) AS places"""
    return [
        Step("part_sizes (size, anywhere)", sizes),
        Step("cuts", cuts, "The parts of each distinct word."),
    ]
