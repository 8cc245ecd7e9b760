"""The steps of a query that turn each row's text into an array of words."""

import numpy as np

from termsieve.model.export.description import Description
from termsieve.model.export.sql.dialects import Dialect, Step, quoted
from termsieve.model.export.sql.grammar import HELD, Grammar
from termsieve.model.export.unicode import PROPERTY, cut_tables, property_points
from termsieve.text.cleaning import ENTITIES, Edit


class WordSteps:
    """Writes the steps from `texts (id, text)` to `split (id, words)`, as the tokenizer does."""

    def __init__(self, model: Description, dialect: Dialect) -> None:
        self._model = model
        self._dialect = dialect
        self._preparation = model.contents.preparation
        kinds, self._folds, _ = cut_tables(self._preparation, model.alphabet)
        self.grammar = Grammar(self._preparation, kinds, dialect)
        self._last = "texts"
        self.steps: list[Step] = []
        for number, edit in enumerate(model.edits, 1):
            self._clean(edit, number)
        self._fold()
        self._compose()
        self._split()

    def _change(self, name: str, text: str, comment: str = "", keep: bool = False) -> None:
        body = f"SELECT id, {text} AS text\n  FROM {self._last}"
        self.steps.append(Step(name, body, comment, materialized=keep))
        self._last = name

    def _change_pieces(self, name: str, passes: str, pattern: str, new: str, joins: str) -> None:
        """Cut the texts that pass a test into pieces, and put `new` for those that have one."""
        pieces = self._dialect.matches.format(text="text", pattern=pattern)
        cut = f"SELECT id, {pieces} AS pieces\n  FROM {self._last} WHERE {passes}"
        joined = f"""SELECT id, text FROM {self._last} WHERE NOT ({passes})
  UNION ALL
  SELECT id, string_agg(coalesce({new}, piece), '' ORDER BY place)
  FROM (
    SELECT id, unnest(pieces) AS piece, generate_subscripts(pieces, 1) AS place FROM to_be_{name}
  ) AS cut
  {joins}
  GROUP BY id"""
        self.steps += [Step(f"to_be_{name}", cut, materialized=True), Step(name, joined)]
        self._last = name

    def _replaced(self, text: str, pairs: dict[str, str]) -> str:
        for old, new in pairs.items():
            text = f"replace({text}, {self._dialect.literal(old)}, {self._dialect.literal(new)})"
        return text

    def _clean(self, edit: Edit, number: int) -> None:
        if edit is ENTITIES:
            self._decode_entities()
            return
        source = edit.portable if self._dialect.has_lookahead else edit.source
        classes = {name: property_points(name) for name in PROPERTY.findall(source)}
        pattern = quoted(source)
        if classes:
            pattern = self.grammar.written(PROPERTY.sub(r"<\1>", source), **classes)
        new = self._dialect.literal(edit.new) if edit.insertion is None else quoted(str(edit.new))
        comment = "Clean the text." if number == 1 else ""
        self._change(f"cleaned_{number}", f"regexp_replace(text, {pattern}, {new}, 'g')", comment)

    def _decode_entities(self) -> None:
        assert not isinstance(ENTITIES.new, str)
        _, table = ENTITIES.new.as_data()
        rows = ((f"&{name};", text) for name, text in table.items())
        values = self._dialect.values(rows, packed=True)
        self.steps.append(Step("entities (entity, meaning)", values, "HTML's entities."))

        def starts(pattern: str) -> str:
            return self._dialect.has_match.format(text="piece", pattern=quoted(pattern))

        from_hex = self._dialect.from_hex.format(digits="trim(piece, '&#xX;')")
        joins = f"""CROSS JOIN LATERAL (
    SELECT CASE
      WHEN {starts("^&#[0-9]")} THEN CAST(trim(piece, '&#;') AS integer)
      WHEN {starts("^&#")} THEN {from_hex}
    END AS point
  ) AS numbered
  LEFT JOIN entities ON entity = coalesce('&#' || CAST(point AS text) || ';', piece)"""
        new = """meaning, chr(CASE
    WHEN point BETWEEN 55296 AND 57343 OR point > 1114111 THEN 65533 ELSE nullif(point, 0)
  END)"""
        pattern = quoted(f"{ENTITIES.source}|[^&]+|&")
        has_one = self._dialect.has_match.format(text="text", pattern=quoted(ENTITIES.source))
        self._change_pieces("decoded", has_one, pattern, new, joins)

    def _fold(self) -> None:
        lowers = self._preparation.lowercase
        unusual = {
            old: new for old, new in self._folds.items() if old.isascii() and new != old.lower()
        }
        text = self._replaced("text", unusual)
        self._change("lowered", f"lower({text})" if lowers else text, keep=True)

        points: dict[str, list[int]] = {}
        for old, new in self._folds.items():
            if not old.isascii():
                points.setdefault(new, []).append(ord(old))
        rows = [(new, " ".join(map(str, olds))) for new, olds in points.items()]
        body = f"""SELECT chr(CAST(unnest(string_to_array(points, ' ')) AS integer)) AS typed, plain
  FROM ({self._dialect.values(rows, packed=True)}
  ) AS listed (plain, points)"""
        comment = "Capitals, ligatures and other variants, by code point, with their plain forms."
        self.steps.append(Step("folds", body, comment, materialized=True))
        variants = np.sort(np.concatenate(list(points.values())))
        pattern = self.grammar.written("[<variant>]|[^<variant>]+", variant=variants)
        self._change_pieces(
            "folded", self._dialect.not_ascii, pattern, "plain", "LEFT JOIN folds ON typed = piece"
        )

    def _compose(self) -> None:
        text = f"regexp_replace(text, {self.grammar.invisible()}, '', 'g')"
        if self._preparation.emoji:
            text = f"regexp_replace({text}, {self.grammar.joiners()}, '\\1', 'g')"
        # Folding İ leaves a second dot on the i.
        text = self._dialect.nfc.format(text=self._replaced(text, {"i\u0307": "i"}))
        text = self._replaced(text, self._model.respellings)
        self._change(
            "composed",
            f"CASE WHEN {self._dialect.not_ascii} THEN {text}\n  ELSE text END",
            "Drop invisible characters, and join letters with their accents.",
        )

    def _split(self) -> None:
        if apostrophes := self.grammar.apostrophes:
            marked = f"{quoted(self._dialect.whole_match)} || {self._dialect.literal(HELD)}"
            text = f"regexp_replace(text, {self.grammar.before_apostrophe()}, {marked}, 'g')"
            text = self._replaced(text, {apostrophe + HELD: HELD for apostrophe in apostrophes})
            has_one = " OR ".join(
                f"strpos(text, {self._dialect.literal(a)}) > 0" for a in apostrophes
            )
            self._change(
                "marked",
                f"CASE WHEN {has_one}\n  THEN {text}\n  ELSE text END",
                "Mark each apostrophe after a letter: it may belong to a word, as in don't.",
            )
        words = self._dialect.matches.format(text="text", pattern=self.grammar.words())
        if self._model.stop_words:
            listed = (self._dialect.literal(self.grammar.held(w)) for w in self._model.stop_words)
            condition = f"word NOT IN ({', '.join(listed)})"
            words = self._dialect.filtered.format(array=words, condition=condition)
        body = f"SELECT id, {words} AS words\n  FROM {self._last}"
        self.steps.append(Step("split", body, "Split the text into words.", materialized=True))
