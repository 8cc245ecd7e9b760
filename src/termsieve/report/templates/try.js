// Follows the exported model in the report. It writes text only through textContent and append.
{
  const [box, answers] = ["try-text", "try-answers"].map((id) => document.getElementById(id));
  const element = (tag, className, text) =>
    Object.assign(document.createElement(tag), { className, textContent: text });
  const side = (pull) => (pull > 0 ? "helps" : "hinders");
  const signed = (value) => (value > 0 ? "+" : "−") + Math.abs(value).toFixed(2);

  const marked = (text, terms) => {
    const pulls = new Array(text.length).fill(0);
    for (const { contribution, positions } of terms) {
      for (const [start, end] of positions) {
        for (let at = start; at < end; at++) pulls[at] += contribution;
      }
    }
    const pieces = [];
    for (let start = 0, end = 1; start < text.length; end++) {
      if (end < text.length && Math.sign(pulls[end]) === Math.sign(pulls[start])) continue;
      const piece = text.slice(start, end);
      pieces.push(pulls[start] ? element("mark", side(pulls[start]), piece) : piece);
      start = end;
    }
    return pieces;
  };

  // That of most letters. A browser goes by the first, which may start a foreign word.
  const direction = (text) => {
    const letters = text.match(/\p{L}/gu) ?? [];
    const rightToLeft = letters.filter((c) => /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(c));
    return 2 * rightToLeft.length > letters.length ? "rtl" : "ltr";
  };

  // Why a label is withheld, or won without being the likeliest: the words of `predict --explain`.
  const decision = (row, label) => {
    const { chances } = analyse(row);
    const [own, top] = [classes.indexOf(label), chances.indexOf(chances.reduce((a, b) => Math.max(a, b)))];
    const [chance, limit, topLimit] = [chances[own], RULE.thresholds?.[own], RULE.thresholds?.[top]];
    if (chance < RULE.min_confidence) return `not given: the model needs a confidence of ${RULE.min_confidence}`;
    if (RULE.labels !== "one") return limit && limit < chance && chance <= 0.5 ? `given above its threshold, ${limit}` : "";
    if (limit != null && chance <= limit) return `not given: its threshold is ${limit}`;
    if (chance === chances[top]) return "";
    const likelier = `${classes[top]} is likelier (${chances[top].toFixed(3)}), but`;
    if (topLimit != null && chances[top] <= topLimit) return `${likelier} its threshold is ${topLimit}`;
    if (limit != null && topLimit == null) return `${likelier} ${label} is given above ${limit}`;
    const ratio = Number((RULE.class_weights[own] / RULE.class_weights[top]).toPrecision(3));
    return `${likelier} the class weights favour ${label} by ${ratio} times`;
  };

  // A model with fields reads a whole row, so each field gets a box of its own.
  const fields = MODEL.fields.map(([name]) => {
    const [label, input] = [element("label", "field", `${name} `), element("input", "", "")];
    label.append(input);
    answers.before(label);
    return [name, input];
  });
  const typedRow = () =>
    Object.fromEntries([
      ...MODEL.columns.map((name, at) => [name, at ? "" : box.value]),
      ...fields.map(([name, input]) => [name, input.value]),
    ]);

  const explained = (row, label, opening) => {
    const found = explain(row, label);
    const [heading, reasons] = [element("p", "", opening), element("p", "", "")];
    const chance = (100 * found.probability).toFixed(1);
    heading.append(element("bdi", "answer", String(found.label)), `\u200e ${chance}%`);
    const why = decision(row, found.label);
    if (why) heading.append(element("span", "decision", `; ${why}`));
    const echo = Object.assign(element("blockquote", "", ""), { dir: box.dir });
    for (const piece of marked(box.value, found.terms)) echo.append(piece);
    for (const { term, contribution } of found.terms.filter((t) => t.contribution).slice(0, 12)) {
      const chip = element("span", `chip ${side(contribution)}`, "");
      chip.append(element("bdi", "", term), `\u200e ${signed(contribution)}`);
      reasons.append(chip, " ");
    }
    if (!found.terms.length) reasons.append("The text has none of the model's terms.");
    return [heading, echo, reasons];
  };

  const show = () => {
    answers.replaceChildren();
    box.dir = direction(box.value);
    if (!box.value.trim()) return;
    const row = typedRow();
    const labels = [predict(row) ?? []].flat();
    for (const label of labels) answers.append(...explained(row, label, ""));
    if (!labels.length) answers.append(...explained(row, null, "No answer. The nearest is "));
  };
  box.parentElement.addEventListener("input", show, true);
  show();
}
