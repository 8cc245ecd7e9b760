// A text classifier, exported by termsieve. It has no dependencies.
//
// predict(text)         the label, or from a multi-label model an array of labels;
//                       null where the model is not sure enough
// probabilities(text)   an object from each label to its probability
// explain(text, label)  the terms behind a label, with positions for text.slice(start, end)
//
// A text may also be an object of the columns used in training. A model with fields needs one.
// A text that is null or undefined counts as an empty one. The character tables derive from Unicode
// data: Copyright (c) Unicode, Inc., under the Unicode License v3, https://www.unicode.org/license.txt

const MODEL = __MODEL__;

export const classes = MODEL.classes;
const RULE = MODEL.rule;
const TERMS = MODEL.terms; // name, kind, scale, and weights by class number
const [KEEPS, OPENS, HOLDS, RESTORES] = [1, 2, 4, 8];
const [INVISIBLE, MARK, STACKER, MOST_MARKS] = [1, 4, 12, 30];
const chr = String.fromCodePoint;
const ord = (character) => character.codePointAt(0);

function unpacked(runs, valueAt) {
  const table = new Map();
  for (let at = 0, point = 0; at < runs.length; at += 3) {
    point += runs[at];
    for (let n = 0; n < runs[at + 1]; n++) table.set(chr(point++), valueAt(runs[at + 2], n));
  }
  return table;
}

const CHARACTER = new RegExp(`(.)${MODEL.clinging}*`, "gsu"); // with any skin tone or Arabic vowel
const KINDS = new Uint8Array(0x110000);
let filled = 0;
for (const run of MODEL.kinds) KINDS.fill(run & 31, filled, (filled += run >> 5));
const FOLDS = unpacked(MODEL.folds, (folded, n) => (n ? chr(ord(folded) + n) : folded));
const ORDERS = unpacked(MODEL.orders, (order) => order);
const [PAIRS, HALVES, WHOLE, PARTS] = [new Map(), new Map(), new Map(), new Map()];
for (const [second, firsts, wholes] of MODEL.pairs) {
  const bases = [...firsts];
  [...wholes].forEach((whole, n) => HALVES.set(whole, bases[n] + chr(second)));
}
HALVES.forEach((pair, whole) => PAIRS.set(pair, whole));
TERMS.forEach(([name, kind], column) => {
  // A word part is looked for in its word, with a space before and after the word.
  if (kind === "part") PARTS.set(` ${name} `.replace(" *", "").replace("* ", ""), column);
  else if (kind !== "field") WHOLE.set(name, column);
});
const WHOLE_LENGTHS = new Set([...WHOLE.keys()].map((name) => name.split(" ").length));
const PART_LENGTHS = new Set([...PARTS.keys()].map((part) => part.length));
const STOP_WORDS = new Set(MODEL.stopWords);

const REPLACEMENTS = {
  text: (match, text) => text,
  insertion: (match, text) => text,
  lookup: (match, table) => table.get(match[1] ?? match[0]) ?? match[0],
  without: (match, characters) => [...match[0]].filter((c) => !characters.includes(c)).join(""),
  entity(match, table) {
    const name = match[0].slice(1, -1);
    if (name[0] !== "#") return table.get(name) ?? match[0];
    const point = Number(`0${name.slice(1)}`);
    const isCharacter = point <= 0x10ffff && point >> 11 !== 0xd800 >> 11;
    return table.get(`#${point}`) ?? (isCharacter ? chr(point) : "\ufffd");
  },
  numeral(match, values, longest) {
    if (match[0].length > longest) return match[0];
    let [total, hundreds, units] = [0n, 0n, 0n];
    for (const sign of match[0]) {
      const value = BigInt(values.get(sign));
      if (value === 10000n) [total, hundreds, units] = [(total + hundreds + units || 1n) * value, 0n, 0n];
      else if (value === 100n) [hundreds, units] = [(hundreds + units || 1n) * value, 0n];
      else units += value;
    }
    return String(total + hundreds + units);
  },
};

function step([pattern, [name, ...given], more]) {
  const extras = given.map((each) => (typeof each === "object" ? new Map(Object.entries(each)) : each));
  return [new RegExp(pattern, "gsu"), (match) => REPLACEMENTS[name](match, ...extras), more];
}
const [EDITS, STEMMING] = [MODEL.edits.map(step), MODEL.stemming.map(step)];

// The cleaned text, and the start and end in the given one of each of its UTF-16 units.
function cleaned(text) {
  let starts = Array.from({ length: text.length }, (_, at) => at);
  let ends = starts.map((at) => at + 1);
  for (const [pattern, replace, closer] of EDITS) {
    // Without this limit, each opener that is never closed would be read to the end.
    let limit = closer ? 0 : text.length;
    for (const match of closer ? text.matchAll(closer) : []) limit = match.index + match[0].length;
    const [newStarts, newEnds] = [[], []];
    let [edited, done] = ["", 0];
    const copy = (end) => {
      edited += text.slice(done, end);
      for (; done < end; done++) newStarts.push(starts[done]), newEnds.push(ends[done]);
    };
    for (const match of text.slice(0, limit).matchAll(pattern)) {
      const now = replace(match);
      if (now === match[0]) continue;
      const isInsertion = match.length === 3;
      const start = match.index + (isInsertion ? match[1].length : 0);
      copy(start);
      edited += now;
      if (!isInsertion) done += match[0].length;
      for (let n = 0; n < now.length; n++) newStarts.push(starts[start]), newEnds.push(ends[done - 1]);
    }
    copy(text.length);
    [text, starts, ends] = [edited, newStarts, newEnds];
  }
  return [text, starts, ends];
}

function stem(word) {
  let line = `\n${word}\n`;
  for (const [pattern, replace, backwards] of STEMMING) {
    const turned = (text) => (backwards ? [...text].reverse().join("") : text);
    const rewrite = (whole, group) => replace(typeof group === "string" ? [whole, group] : [whole]);
    line = turned(turned(line).replace(pattern, rewrite));
  }
  return line.slice(1, -1);
}

// Each word, with the start and the end in the text of each of its UTF-16 units.
function* scan(given) {
  const [text, givenStarts, givenEnds] = cleaned(given);
  let [word, starts, ends, state, marks, held] = ["", [], [], 0, 0, []];
  for (const { 0: drawn, 1: character, index } of text.matchAll(CHARACTER)) {
    const [at, end] = [givenStarts[index], givenEnds[index + drawn.length - 1]];
    const isSurrogate = ord(character) >> 11 === 0xd800 >> 11;
    for (const folded of isSurrogate ? "?" : (FOLDS.get(character) ?? character)) {
      const kind = KINDS[ord(folded)];
      const isMark = kind === MARK || kind === STACKER;
      const move = MODEL.moves[state + (isMark && ++marks > MOST_MARKS ? INVISIBLE : kind)];
      state = move & ~31;
      if (move & OPENS && word) {
        yield [word, starts, ends];
        [word, starts, ends] = ["", [], []];
      }
      if (move & HOLDS) held = [at, end]; // an apostrophe, until the next character
      if (move & RESTORES) (word += "'"), starts.push(held[0]), ends.push(held[1]);
      if (move & KEEPS) {
        word += folded;
        while (starts.length < word.length) starts.push(at), ends.push(end);
        if (!isMark) marks = 0;
      }
    }
  }
  if (word) yield [word, starts, ends];
}

const decomposed = (text) => [...text].flatMap((c) => (HALVES.has(c) ? decomposed(HALVES.get(c)) : c));

function pair(first, second) {
  const [a, b] = [ord(first), ord(second)];
  if (a >= 0x1100 && a <= 0x1112 && b >= 0x1161 && b <= 0x1175) {
    return chr(0xac00 + ((a - 0x1100) * 21 + b - 0x1161) * 28); // Hangul composes by arithmetic
  }
  if (a >= 0xac00 && a <= 0xd7a3 && (a - 0xac00) % 28 === 0 && b >= 0x11a8 && b <= 0x11c2) {
    return chr(a + b - 0x11a7);
  }
  return PAIRS.get(first + second);
}

// Unicode's NFC, from the tables above, so that it is the same in every engine.
function composed(word) {
  const [ordered, result] = [[], []];
  for (const c of decomposed(word.replace(/i\u0307/g, "i"))) {
    let at = ordered.length;
    while (ORDERS.get(ordered[at - 1]) > ORDERS.get(c)) at--;
    ordered.splice(at, 0, c);
  }
  let [base, last] = [-1, 0];
  for (const c of ordered) {
    const order = ORDERS.get(c) ?? 0;
    const whole = base >= 0 && (last === 0 || last < order) && pair(result[base], c);
    if (whole) result[base] = whole;
    else [base, last] = [order ? base : result.length, order], result.push(c);
  }
  return MODEL.respellings.reduce((text, [old, now]) => text.split(old).join(now), result.join(""));
}

// The column, start and end of every occurrence of a term.
// `known` gets, for each word, whether it is a term or has one as a part.
function* occurrences(text, known) {
  const [words, wordStarts] = [[], []];
  for (const [scanned, starts, ends] of scan(text)) {
    const whole = /^[ -~]*$/.test(scanned) ? scanned : composed(scanned);
    if (STOP_WORDS.has(whole)) continue;
    const word = STEMMING.length ? stem(whole) : whole;
    const end = ends[ends.length - 1];
    words.push(word);
    wordStarts.push(starts[0]);
    for (const length of WHOLE_LENGTHS) {
      const column = length > words.length ? undefined : WHOLE.get(words.slice(-length).join(" "));
      if (column !== undefined) yield [column, wordStarts[words.length - length], end];
    }
    if (word !== "\f") known.push(WHOLE.has(word)); // a form feed separates columns
    const marked = "#*".includes(word[0]) ? "" : ` ${word.replace(/[0-9]/g, "#")} `;
    for (const length of PART_LENGTHS) {
      for (let at = 0; at + length <= marked.length; at++) {
        const column = PARTS.get(marked.slice(at, at + length));
        if (column === undefined) continue;
        known[known.length - 1] = true;
        if (word !== scanned) yield [column, starts[0], end];
        else yield [column, starts[Math.max(at - 1, 0)], ends[at + length - 2] ?? end];
      }
    }
  }
}

const FIELDS = MODEL.fields.map(([name, kind, listed, bins]) => [name, kind, new Map(listed), bins]);
const CELLS = Object.fromEntries(Object.entries(MODEL.cells).map(([name, is]) => [name, new RegExp(is, "u")]));

function textOf(cell) {
  if (cell != null && typeof cell !== "string") throw new TypeError("Give one text as a string.");
  return cell ?? "";
}

// A category in lower case, or a number; null if it is missing.
function fieldValue(kind, cell) {
  if (cell == null || Number.isNaN(cell)) return null;
  const text = String(cell).split(CELLS.spaces).filter(Boolean).join(" ");
  if (kind === "category") {
    const key = text.normalize("NFC").toLowerCase().replace(CELLS.whole, "$1");
    return CELLS.noCategory.test(key) ? null : key;
  }
  if (CELLS.number.test(text)) return Number.isFinite(Number(text)) ? Number(text) : null;
  if (CELLS.digit.test(text) && !CELLS.noNumber.test(text)) {
    throw new RangeError(`${text} is not a plain number; convert it first.`);
  }
  return null;
}

// The text of a row, and the columns of the terms that its fields have.
function read(row) {
  const isRow = typeof row === "object" && row !== null;
  if (!FIELDS.length && !isRow) return [textOf(row), []];
  const names = [...MODEL.columns, ...FIELDS.map(([name]) => name)];
  if (!isRow || !names.every((name) => name in row)) {
    throw new TypeError(`Give one row as an object with the keys ${names.join(", ")}.`);
  }
  const columns = FIELDS.flatMap(([name, kind, listed, bins]) => {
    const value = fieldValue(kind, row[name]);
    if (listed.has(value)) return [listed.get(value)];
    const holds = ([, low, high]) => value !== null && Number(low) <= value && value < Number(high);
    return bins.filter(holds).map(([column]) => column);
  });
  return [MODEL.columns.map((name) => textOf(row[name])).join(MODEL.separator), columns];
}

function analyse(row) {
  const [text, ofFields] = read(row);
  const [positions, values, known] = [new Map(ofFields.map((column) => [column, []])), new Map(), []];
  for (const [column, start, end] of occurrences(text, known)) {
    if (!positions.has(column)) positions.set(column, []);
    positions.get(column).push([start, end]);
  }
  let squares = MODEL.pivot ?? 0;
  for (const column of [...positions.keys()].sort((a, b) => a - b)) {
    const count = positions.get(column).length || 1;
    const damped = { presence: 1, none: count, log: 1 + Math.log(count) }[MODEL.damping];
    values.set(column, damped * TERMS[column][2]);
    squares += values.get(column) * values.get(column);
  }
  const shrink = MODEL.pivot !== null && squares > 0 ? 1 / Math.sqrt(squares) : 1;
  values.forEach((value, column) => values.set(column, value * shrink));
  const scores = MODEL.bias.map((score, number) => {
    values.forEach((value, column) => (score += value * (TERMS[column][3][number] ?? 0)));
    return score;
  });
  const top = scores.reduce((a, b) => Math.max(a, b));
  const total = scores.reduce((sum, score) => sum + Math.exp(score - top), 0);
  const sigmoid = (score) => 1 / (1 + Math.exp(Math.min(-score, 80)));
  let chances = scores.map(RULE.labels === "one" ? (score) => Math.exp(score - top) / total : sigmoid);
  if (MODEL.scope) {
    // The probability that the text belongs to any class at all.
    let [score, slopes, least, weights] = MODEL.scope;
    values.forEach((value, column) => (score += value * weights[column]));
    const logs = chances.map((chance) => Math.log(Math.max(chance, least)));
    const lead = logs.reduce((a, b) => Math.max(a, b)) - logs.reduce((a, b) => a + b) / logs.length;
    const unknown = known.filter((is) => !is).length;
    const clues = [lead, Math.log1p(unknown), unknown / (known.length || 1)];
    const inScope = sigmoid(score + clues.reduce((sum, clue, n) => sum + slopes[n] * clue, 0));
    chances = chances.map((chance) => chance * inScope);
  }
  return { positions, values, scores, chances };
}

// The number of the class that is the first choice, whether or not it is sure enough.
function winner(chances) {
  const limits = (RULE.labels === "one" && RULE.thresholds) || [];
  const rank = (n) => (limits[n] == null ? 1 : 2 * (chances[n] > limits[n]));
  const favoured = (n) => chances[n] * (RULE.class_weights?.[n] ?? 1);
  return [...classes.keys()].reduce((a, b) => ((rank(b) - rank(a) || favoured(b) - favoured(a)) > 0 ? b : a));
}

export function probabilities(text) {
  return Object.fromEntries(analyse(text).chances.map((chance, n) => [classes[n], chance]));
}

export function predict(text) {
  const { chances } = analyse(text);
  const [first, isSure] = [winner(chances), (n) => chances[n] >= RULE.min_confidence];
  if (RULE.labels === "one") {
    return chances[first] > (RULE.thresholds?.[first] ?? -1) && isSure(first) ? classes[first] : null;
  }
  const chosen = [...classes.keys()].filter((n) => chances[n] > (RULE.thresholds?.[n] ?? 0.5));
  if (!chosen.length && RULE.labels === "one-or-more") chosen.push(first);
  const given = chosen.filter(isSure).sort((a, b) => chances[b] - chances[a] || a - b);
  return chosen.length && !given.length ? null : given.map((n) => classes[n]);
}

// Without a label, the chosen one. The bias and the terms' contributions sum to the score.
export function explain(text, label) {
  const { positions, values, scores, chances } = analyse(text);
  const number = label == null ? winner(chances) : classes.map(String).indexOf(String(label));
  if (number < 0) throw new RangeError(`There is no class ${label}.`);
  const terms = [...values].map(([column, value]) => ({
    term: TERMS[column][0],
    kind: TERMS[column][1],
    count: positions.get(column).length || 1,
    contribution: value * (TERMS[column][3][number] ?? 0),
    positions: positions.get(column),
  }));
  terms.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  const [probability, score, bias] = [chances[number], scores[number], MODEL.bias[number]];
  return { label: classes[number], probability, score, bias, terms };
}
