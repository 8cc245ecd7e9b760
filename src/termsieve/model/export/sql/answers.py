"""The steps of a query that weigh the terms found, score the classes and choose the labels."""

from termsieve.model.decisions import DecisionRule
from termsieve.model.export.description import Description
from termsieve.model.export.sql.dialects import Dialect, Step, double
from termsieve.model.scope import LEAST_PROBABILITY, Scope
from termsieve.support.errors import InputError

_DAMPED = {"presence": "1", "none": "times", "log": f"(1 + ln({double('times')}))"}
_LEAST_EXPONENT = -200  # PostgreSQL raises an error where a float would round to zero
_OF_ROW = "OVER (PARTITION BY id)"


def class_table(model: Description, dialect: Dialect) -> Step:
    """Return the table of the classes, with a column for each part of the decision rule."""
    if len({isinstance(label, str) for label in model.classes}) > 1:
        raise InputError("An SQL column cannot hold both text and numbers; train with text labels.")
    rule = model.contents.rule
    columns = {
        "class": range(1, len(model.classes) + 1),
        "label": model.classes,
        "bias": model.bias,
        "class_weight": rule.class_weights,
        "threshold": _thresholds(rule),
    }
    used = {name: values for name, values in columns.items() if values}
    rows = zip(*used.values(), strict=True)
    return Step(f"model_classes ({', '.join(used)})", dialect.values(rows), "The classes.")


def answering_steps(model: Description) -> list[Step]:
    """Return the steps from `found (id, number)` to `answers (id, prediction, confidence)`."""
    rule = model.contents.rule
    steps = [*_scoring_steps(model), _probabilities(rule)]
    chances = "probabilities"
    if model.contents.scope:
        steps += _scope_steps(model.contents.scope, len(model.classes))
        chances = "scoped"
    choose = _one_label if rule.labels == "one" else _several_labels
    return [*steps, *choose(rule, chances)]


def _thresholds(rule: DecisionRule) -> list[float | None] | None:
    if rule.thresholds is None or set(rule.thresholds) == {None}:
        return None
    return list(rule.thresholds)


def _scoring_steps(model: Description) -> list[Step]:
    weighting = model.contents.weighting
    features = f"""SELECT id, weights, {_DAMPED[weighting.damping]} * scale AS value
  FROM (SELECT id, number, count(*) AS times FROM found GROUP BY id, number) AS counts
  JOIN model_terms USING (number)"""
    length = "1"
    if weighting.pivot is not None:
        length = f"nullif(sqrt({double(weighting.pivot)} + sum(value * value)), 0)"
    places = range(1, len(model.classes) + 1 + bool(model.contents.scope))
    totals = ",\n    ".join(f"sum(value * weights[{place}])" for place in places)
    sums = f"""SELECT id, {length} AS length, ARRAY[
    {totals}
  ] AS totals
  FROM features GROUP BY id"""
    scores = f"""SELECT id, class, {double("bias")} + coalesce(totals[class] / length, 0) AS score
  FROM texts LEFT JOIN sums USING (id) CROSS JOIN model_classes"""
    return [
        Step("features", features, "A term's value comes from its count."),
        Step("sums", sums, materialized=True),
        Step("scores", scores, "Each text's score for each class."),
    ]


def _sigmoid(score: str) -> str:
    return f"1 / (1 + exp(greatest(least(-({score}), 80), {_LEAST_EXPONENT})))"


def _probabilities(rule: DecisionRule) -> Step:
    if rule.labels != "one":
        return Step("probabilities", f"SELECT id, class, {_sigmoid('score')} AS p FROM scores")
    body = f"""SELECT id, class, odds / sum(odds) {_OF_ROW} AS p
  FROM (
    SELECT id, class, exp(greatest(score - max(score) {_OF_ROW}, {_LEAST_EXPONENT})) AS odds
    FROM scores
  ) AS powers"""
    return Step("probabilities", body)


def _scope_steps(scope: Scope, classes: int) -> list[Step]:
    unknown = """SELECT id, count(*) AS seen, count(*) - count(known.word) AS strange
  FROM (SELECT id, unnest(words) AS word FROM split) AS tokens
  LEFT JOIN (SELECT DISTINCT word FROM word_terms) AS known USING (word)
  WHERE tokens.word <> chr(12) GROUP BY id"""
    log = f"ln(greatest(p, {double(LEAST_PROBABILITY)}))"
    strange = double("coalesce(strange, 0)")
    clues = [
        f"(max({log}) {_OF_ROW} - avg({log}) {_OF_ROW})",
        f"ln(1 + {strange})",
        f"{strange} / coalesce(seen, 1)",
    ]
    addends = [double(scope.bias), f"coalesce(totals[{classes + 1}] / length, 0)"]
    addends += [
        f"{double(slope)} * {clue}" for slope, clue in zip(scope.slopes, clues, strict=True)
    ]
    score = "\n    + ".join(addends)
    scoped = f"""SELECT id, class, p * ({_sigmoid(score)}) AS p
  FROM probabilities
  LEFT JOIN sums USING (id) LEFT JOIN unknown_words USING (id)"""
    return [
        Step("unknown_words", unknown),
        Step("scoped", scoped, "Allow for the chance that a text belongs to no class."),
    ]


def _is_sure(rule: DecisionRule) -> str:
    return f"p >= {double(rule.min_confidence)}"


def _one_label(rule: DecisionRule, chances: str) -> list[Step]:
    order = [f"p * {double('class_weight')} DESC" if rule.class_weights else "p DESC", "class"]
    conditions = [_is_sure(rule)] if rule.min_confidence else []
    if _thresholds(rule):
        passes = f"p > {double('threshold')}"
        order.insert(0, f"CASE WHEN {passes} THEN 1 WHEN threshold IS NULL THEN 2 ELSE 3 END")
        conditions.append(f"(threshold IS NULL OR {passes})")
    label = f"CASE WHEN {' AND '.join(conditions)} THEN label END" if conditions else "label"
    body = f"""SELECT id, {label} AS prediction, p AS confidence
  FROM (
    SELECT *, row_number() OVER (PARTITION BY id ORDER BY {", ".join(order)}) AS place
    FROM {chances} JOIN model_classes USING (class)
  ) AS ranked
  WHERE place = 1"""
    return [Step("answers", body, "Choose the label.")]


def _several_labels(rule: DecisionRule, chances: str) -> list[Step]:
    passes = f"p > {double('coalesce(threshold, 0.5)' if _thresholds(rule) else 0.5)}"
    chosen = passes
    if rule.labels == "one-or-more":
        chosen += f"""
    OR (row_number() OVER (PARTITION BY id ORDER BY p DESC, class) = 1
      AND NOT bool_or({passes}) {_OF_ROW})"""
    choices = f"""SELECT id, class, label, p, {chosen} AS chosen
  FROM {chances} JOIN model_classes USING (class)"""

    def listed(column: str, condition: str) -> str:
        return f"array_agg({column} ORDER BY p DESC, class) FILTER (WHERE {condition})"

    def empty(column: str) -> str:
        return f"(ARRAY[(array_agg({column}))[1]])[2:]"

    given = f"chosen AND {_is_sure(rule)}"
    answers = f"""SELECT id,
    CASE WHEN bool_or(chosen) THEN {listed("label", given)}
      ELSE {empty("label")} END AS prediction,
    CASE WHEN bool_or({given}) THEN {listed("p", given)}
      WHEN bool_or(chosen) THEN {listed("p", "chosen")}
      ELSE {empty("p")} END AS confidence
  FROM choices GROUP BY id"""
    return [Step("choices", choices, "Choose the labels."), Step("answers", answers)]
