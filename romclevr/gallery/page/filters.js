// The filter bar, and which questions and scenes of the whole dataset pass it.
"use strict";

const TYPING_PAUSE_MS = 120;
let typing = null; // a timer, while the search box is ahead of the address

/** `needs` is 0 if any one view gives the answer, and otherwise the fewest views that do. */
function needsLabel(needs) {
  return ["any one view", "a particular view"][needs] ?? `${needs} views`;
}

const spatialLabel = (spatial) => (spatial ? "spatial" : "not spatial");

/** Each menu's choices are [value, label, test of a question]. */
function menus() {
  const splits = Object.keys(dataset.splits).filter((split) => dataset.splits[split]);
  const needs = dataset.needs.map((count) => [`${count}`, needsLabel(count), (q) => q.needs === count]);
  if (dataset.needs.some((count) => count > 2))
    needs.push(["several", "2 or more views", (q) => q.needs > 1]);
  const all = [
    ["split", "Split", splits.map((split) => [split, split, (q) => q.scene.split === split])],
    ["type", "Type", dataset.types.map((type) => [type, spaced(type), (q) => q.type === type])],
    ["spatial", "Spatial", dataset.questions ? [true, false].map(spatialChoice) : []],
    ["needs", "Views needed", needs],
    ["outcome", "Outcome", outcomeChoices()],
  ];
  return all
    .filter(([, , choices]) => choices.length)
    .map(([key, title, choices]) => ({ key, title, choices }));
}

function spatialChoice(spatial) {
  return [spatial ? "yes" : "no", spatialLabel(spatial), (question) => question.spatial === spatial];
}

function buildFilterBar() {
  const change = (key, value) =>
    adjustRoute({ ...LEAVE_PAGE, tab: currentRoute().tab ?? null, [key]: value });
  const search = html("input", {
    type: "search",
    name: "text",
    "aria-label": "Search",
    autocomplete: "off",
    placeholder: dataset.questions ? "Search questions and answers" : "Search objects",
    onfocus: loadCatalogue,
    oninput: () => {
      clearTimeout(typing);
      typing = setTimeout(() => {
        typing = null;
        change("text", search.value);
      }, TYPING_PAUSE_MS);
    },
  });
  const selects = menus().map(({ key, title, choices }) =>
    html(
      "select",
      { name: key, "aria-label": title, onchange: (event) => change(key, event.target.value) },
      html("option", { value: "" }, title),
      choices.map(([value, label]) => html("option", { value }, label)),
    ),
  );
  byId("filters").replaceChildren(search, ...selects);
  byId("filters").onsubmit = (event) => event.preventDefault();
}

function showFilterValues(route) {
  for (const control of byId("filters").elements) {
    const isTyping = control.type === "search" && typing !== null;
    if (!isTyping) control.value = route[control.name] ?? "";
    if (control.selectedIndex === -1) control.value = "";
    control.classList.toggle("set", control.value !== "");
  }
}

function clearFiltersLink() {
  const cleared = Object.fromEntries([...byId("filters").elements].map(({ name }) => [name, null]));
  return html("a.button", { href: linkTo({ ...cleared, page: null }) }, "Clear filters");
}

/** Each word, or "quoted phrase", must start a word of the text: "red" does not find "colored". */
function textTest(query = "") {
  const terms = [...query.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([whole, phrase]) => phrase ?? whole);
  const patterns = terms.map(
    (term) => new RegExp(`(?<![\\p{L}\\p{N}])${term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}`, "iu"),
  );
  return terms.length
    ? (...texts) => patterns.every((pattern) => texts.some((text) => pattern.test(text)))
    : null;
}

function questionTests(route) {
  const tests = menus().map(({ key, choices }) => choices.find(([value]) => value === route[key])?.[2]);
  const hasText = textTest(route.text);
  if (hasText) tests.push((q) => hasText(q.text, q.answer, q.scene.id, q.id));
  return tests.filter(Boolean);
}

async function matchingQuestions(route) {
  const tests = questionTests(route);
  return (await loadCatalogue()).filter((question) => tests.every((test) => test(question)));
}

let lastMatch = {};

/** {scenes, questions}, where `questions` maps a scene to those that pass, or is null if none was tested. */
function matches(route) {
  const key = JSON.stringify([
    route.text,
    menus().map((menu) => route[menu.key]),
    models.map(({ id }) => id),
  ]);
  if (lastMatch.key !== key) lastMatch = { key, result: findMatches(route) };
  return lastMatch.result;
}

async function findMatches(route) {
  const inSplit = dataset.scenes.filter(
    (scene) => !dataset.splits[route.split] || scene.split === route.split,
  );
  if (!questionTests({ ...route, split: null }).length) return { scenes: inSplit, questions: null };
  if (!dataset.questions) {
    await loadCatalogue();
    const hasText = textTest(route.text);
    return { scenes: inSplit.filter((scene) => hasText(scene.words, scene.id)), questions: null };
  }
  const questions = Map.groupBy(await matchingQuestions(route), (question) => question.scene);
  return { scenes: [...questions.keys()], questions };
}
