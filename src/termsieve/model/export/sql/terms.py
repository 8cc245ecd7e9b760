"""The steps of a query that list the model's terms, and find them among a row's words."""

from termsieve.model.export.description import Description, Term
from termsieve.model.export.sql.dialects import Dialect, Step
from termsieve.model.export.sql.fields import field_steps

_COMMENTS = {
    "word": "The words.",
    "phrase": "The phrases.",
    "part": "The word parts: * is the rest of the word, and # is any digit.",
    "field": "The values of the fields.",
}


def term_tables(model: Description, dialect: Dialect) -> list[Step]:
    """Return a table for each kind of term, and `model_terms`, which has them all."""
    scope = model.contents.scope
    columns = (
        "number, term, scale, weights, scope_weight" if scope else "number, term, scale, weights"
    )
    rows: dict[str, list[list[object]]] = {}
    for column, term in enumerate(model.terms):
        row = [column + 1, term.name, term.scale, _weights(term)]
        rows.setdefault(term.kind, []).append(
            [*row, float(scope.weights[column])] if scope else row
        )
    steps = [
        Step(f"model_{kind}s ({columns})", dialect.values(own), _COMMENTS[kind])
        for kind, own in rows.items()
    ]
    union = "\n  UNION ALL ".join(f"SELECT * FROM model_{kind}s" for kind in rows)
    return [*steps, Step("model_terms", union)]


def finding_steps(model: Description, dialect: Dialect) -> list[Step]:
    """Return the steps from `split (id, words)` to `found (id, number)`, a row per occurrence."""
    names = {kind: [term.name for term in model.terms if term.kind == kind] for kind in _COMMENTS}
    steps, found = field_steps(model, dialect)
    by_word = ["SELECT term AS word, number FROM model_words"] if names["word"] else []
    if names["part"]:
        steps += _cutting_steps(names["part"], dialect)
        by_word.append("SELECT word, number FROM cuts JOIN model_parts ON term = part")
    nothing = "SELECT '' AS word, 0 AS number"
    steps.append(Step("word_terms", "\n  UNION ALL ".join(by_word or [nothing]), materialized=True))
    found.append(
        "SELECT id, number\n"
        "  FROM (SELECT id, unnest(words) AS word FROM split) AS tokens\n"
        "  JOIN word_terms USING (word)"
    )
    for length in sorted({name.count(" ") + 1 for name in names["phrase"]}):
        following = (f"unnest(words[{place}:])" for place in range(2, length + 1))
        phrase = " || ' ' || ".join(["unnest(words)", *following])
        found.append(
            "SELECT id, number\n"
            f"  FROM (SELECT id, {phrase} AS term FROM split) AS runs\n"
            "  JOIN model_phrases USING (term)"
        )
    return [*steps, Step("found", "\n  UNION ALL\n  ".join(found), "Each occurrence of a term.")]


def _weights(term: Term) -> str:
    """One string is far quicker to parse than a constant for each class."""
    weights = term.weights.items() if isinstance(term.weights, dict) else enumerate(term.weights)
    return " ".join(f"{number + 1}:{weight!r}" for number, weight in weights if weight) or "1:0"


def _cutting_steps(parts: list[str], dialect: Dialect) -> list[Step]:
    """Cut each distinct word, with a space on either side, into pieces of the parts' lengths."""
    anywhere: dict[int, bool] = {}
    for part in parts:
        size = len(f" {part} ".replace(" *", "").replace("* ", ""))
        anywhere[size] = anywhere.get(size, False) or part.startswith("*")
    sizes = dialect.values(sorted(anywhere.items()), packed=True)
    starts = dialect.series.format(
        last="CASE WHEN anywhere THEN length(padded) - size + 1 ELSE 1 END"
    )
    cuts = f"""SELECT word, replace(replace(
    '*' || substr(padded, CAST(start AS integer), size) || '*', '* ', ''), ' *', '') AS part
  FROM (
    SELECT word, padded, size,
      {starts} AS start
    FROM (
      SELECT word, ' ' || translate(word, '0123456789', '##########') || ' ' AS padded
      FROM (SELECT DISTINCT word FROM (SELECT unnest(words) AS word FROM split) AS tokens) AS seen
      WHERE left(word, 1) NOT IN ('#', '*')
    ) AS padded_words
    JOIN part_sizes ON size <= length(padded)
  ) AS places"""
    return [
        Step("part_sizes (size, anywhere)", sizes),
        Step("cuts", cuts, "The parts of each distinct word."),
    ]
