// The first page: a card for each scene that passes the filters.
"use strict";

const CARDS_PER_PAGE = 24;

async function scenesPage(route) {
  const found = await matches(route);
  const { shown, pager } = paged(found.scenes, CARDS_PER_PAGE);
  const scenes = await Promise.all(shown.map(loadScene));
  const cards = scenes.map((scene, position) => card(scene, found.questions?.get(shown[position])));
  return [
    html("div.summary", {}, totals(found), dataset.questions > 0 && legend()),
    missingParts(),
    cards.length ? html("div.cards", {}, cards) : html("p.empty", {}, "Nothing matches these filters."),
    pager,
  ];
}

function totals({ scenes, questions }) {
  const figure = (number, noun, whole = number) =>
    html(
      "span.total",
      {},
      html("b", {}, thousands(number)),
      number === whole ? ` ${noun}${number === 1 ? "" : "s"}` : ` of ${counted(whole, noun)}`,
    );
  const isFiltered = questions || scenes.length < dataset.scenes.length;
  const passed = questions && [...questions.values()].reduce((sum, { length }) => sum + length, 0);
  return html(
    "h1.totals",
    {},
    figure(scenes.length, "scene", dataset.scenes.length),
    questions && figure(passed, "question", dataset.questions),
    isFiltered
      ? clearFiltersLink()
      : [figure(dataset.questions, "question"), figure(dataset.models, "object model")],
  );
}

function missingParts() {
  const note = (text, command) => html("p.note", {}, text, html("code", {}, command));
  return [
    !dataset.images &&
      note("No images yet, so each object is sketched as its box. To make them: ", "romclevr render DATASET"),
    !dataset.questions && note("No questions yet. To write them: ", "qgen DATASET"),
  ];
}

/** `passed` holds the catalogue's rows of those questions that pass the filters, if any is set. */
function card(scene, passed) {
  const questions = passingQuestions(scene, passed);
  const question = featuredQuestion(scene, questions);
  const count = passed
    ? `${questions.length} of ${scene.questions.length} match`
    : counted(scene.objects.length, "object");
  return html(
    "a.card",
    { href: sceneLink(scene, question?.id) },
    viewsOf(scene, question ? marksOf(question) : new Map(), { detailed: false }),
    question
      ? html("p.asked", {}, question.text, " ", html("span.answer", {}, question.answer))
      : html("p.asked", {}, scene.objects.map(nameOf).join(", ")),
    question && models.length > 0 && html("p.verdicts", {}, verdictChips(question)),
    html("p.about", {}, html("span", {}, scene.id), html("span", {}, count)),
  );
}

function passingQuestions(scene, passed) {
  const ids = passed && new Set(passed.map(({ id }) => id));
  return scene.questions.filter(({ id }) => !ids || ids.has(id));
}
