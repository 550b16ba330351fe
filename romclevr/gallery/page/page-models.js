// Models side by side on the questions that pass the filters, and the questions that they got wrong.
"use strict";

const ERRORS_PER_PAGE = 50;
const MODEL_PAINTS = ["#ffc53d", "#38d6f5", "#c79bff", "#5fd68b", "#ff9ecb", "#ff9f5a"];
const VERDICT_SIGNS = { right: "✓", wrong: "✗", missing: "✗", failed: "–", ungraded: "?" };

async function modelsPage(route) {
  const load = html(
    "button.button.primary",
    { onclick: () => byId("prediction-files").click() },
    "Load predictions",
  );
  if (!models.length) {
    return html(
      "div.drop",
      {},
      html("h1", {}, "Compare models"),
      html(
        "p",
        {},
        "Drop prediction files anywhere on this page: JSON Lines of question_id and answer, as ",
        [html("code", {}, "romclevr ask"), " and ", html("code", {}, "romclevr predict")],
        " write them. They stay on this computer.",
      ),
      load,
    );
  }
  const questions = (await matchingQuestions(route)).filter((q) =>
    models.some((model) => model.results.has(q.id)),
  );
  const errors = questions.filter((question) => models.some((model) => isWrong(model, question)));
  const { shown, pager } = paged(errors, ERRORS_PER_PAGE);
  const save = html("button.button", { onclick: () => saveCsv(errors) }, "Save as CSV");
  return html(
    "div.stack",
    {},
    panel([`Accuracy on ${counted(questions.length, "question")}`, load], scoreTable(questions)),
    panel([`${counted(errors.length, "question")} with an error`, save], errorTable(shown), pager),
  );
}

const paintedAs = (model) => ({ "--paint": MODEL_PAINTS[model.id % MODEL_PAINTS.length] });

function modelName(model) {
  return html("span.model-name", { style: paintedAs(model) }, model.name);
}

function scoreTable(questions) {
  const groups = (keyOf, label) =>
    [...Map.groupBy(questions, keyOf)]
      .sort(([a], [b]) => (a > b ? 1 : -1))
      .map(([key, group]) => [label(key), group]);
  const sections = [
    [["overall", questions]],
    groups(({ type }) => type, spaced),
    groups(({ spatial }) => spatial, spatialLabel),
    groups(
      ({ needs }) => needs,
      (needs) => `needs ${needsLabel(needs)}`,
    ),
  ];
  const rows = sections.flatMap((section) =>
    section.map(([label, group], position) => scoreRow(label, group, position === 0)),
  );
  const headings = models.map((model) => {
    const counts = tally(model, questions);
    const notes = ["missing", "failed", "ungraded"].filter((verdict) => counts[verdict]);
    return [
      modelName(model),
      html("button.remove", { onclick: () => removeModel(model), "aria-label": `Remove ${model.name}` }, "×"),
      html(
        "small",
        {},
        [`${thousands(counts.total)} scored`, ...notes.map((v) => `${thousands(counts[v])} ${v}`)].join(", "),
      ),
    ];
  });
  return html("div.scores", {}, table(["", ...headings], rows));
}

function scoreRow(label, questions, startsSection) {
  const tallies = models.map((model) => tally(model, questions));
  const accuracies = tallies.map(({ accuracy }) => accuracy);
  const sameQuestions = tallies.every(({ total }) => total === questions.length);
  const cells = accuracies.map((accuracy, index) => {
    if (accuracy === null) return html("td", {}, html("div.score", {}, html("span", {}, "–")));
    const percent = `${(100 * accuracy).toFixed(1)}%`;
    const isBest = models.length > 1 && sameQuestions && accuracy === Math.max(...accuracies);
    const bar = html("div.bar", { style: { ...paintedAs(models[index]), "--share": percent } });
    return html("td", {}, html(`div.score.${isBest ? "best" : ""}`, {}, html("span", {}, percent), bar));
  });
  const name = html("td", {}, label, html("i", {}, thousands(questions.length)));
  return html(`tr.${startsSection ? "group" : ""}`, {}, name, cells);
}

function errorTable(questions) {
  const rows = questions.map((question) =>
    html(
      "tr",
      {},
      html(
        "td",
        {},
        html("a", { href: sceneLink(question.scene, question.id) }, question.text),
        html("small", {}, question.scene.id),
      ),
      html("td", {}, html("b", {}, question.answer)),
      models.map((model) => html("td", {}, resultOf(model, question))),
    ),
  );
  return (
    rows.length > 0 && html("div.errors", {}, table(["Question", "Answer", ...models.map(modelName)], rows))
  );
}

function verdictText({ verdict, answer }) {
  return html(
    `span.${verdict}`,
    {},
    `${VERDICT_SIGNS[verdict]} ${answer || (verdict === "wrong" ? "unreadable" : verdict)}`,
  );
}

function resultOf(model, question) {
  const result = model.results.get(question.id);
  return (
    result && [
      verdictText(result),
      result.reply && result.reply !== result.answer && html("p.reply", {}, result.reply),
    ]
  );
}

function verdictChips(question) {
  return models.map((model) => {
    const verdict = verdictOf(model, question);
    return verdict && html(`span.${verdict}`, {}, `${VERDICT_SIGNS[verdict]} ${model.name}`);
  });
}

/** What each model said to the chosen question of a scene. */
function replies(question) {
  const asked = models.filter((model) => model.results.has(question.id));
  const rows = asked.map((model) =>
    html("tr", {}, html("td", {}, modelName(model)), html("td", {}, resultOf(model, question))),
  );
  return rows.length > 0 && panel("Models", html("table.replies", {}, html("tbody", {}, rows)));
}

/** A spreadsheet would run a cell that starts like a formula. An apostrophe makes it text. */
function csvCell(text) {
  return `"${(/^\s*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

function saveCsv(questions) {
  const fields = ["verdict", "answer", "reply"];
  const rows = questions.map((question) => [
    ...[question.id, question.scene.id, question.type, question.text, question.answer],
    ...models.flatMap((model) => fields.map((field) => model.results.get(question.id)?.[field] ?? "")),
  ]);
  const header = ["question_id", "scene_id", "type", "question", "answer"];
  header.push(...models.flatMap(({ name }) => fields.map((field) => `${name} ${field}`)));
  const lines = [header, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Without the byte order mark, Excel misreads UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  html("a", { href, download: "errors.csv" }).click();
  URL.revokeObjectURL(href);
}
