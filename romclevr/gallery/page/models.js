// The models being compared.
"use strict";

/** Each is {id, name, results}. `results` maps the id of each question asked to {verdict, answer, reply}. */
const models = [];
let nextModelId = 0;

function addModel(name, results) {
  let unique = name;
  for (let copy = 2; models.some((model) => model.name === unique); copy++) unique = `${name} (${copy})`;
  models.push({ id: nextModelId++, name: unique, results: new Map(results) });
  return models.at(-1);
}

function removeModel(model) {
  models.splice(models.indexOf(model), 1);
  buildFilterBar();
  adjustRoute({ outcome: null, page: null });
}

/** Those that `romclevr view --predictions` graded. */
async function loadGradedModels() {
  for (const { name, results } of await loadData("models")) {
    addModel(
      name,
      results.map(([id, verdict, answer, reply]) => [id, { verdict, answer, reply }]),
    );
  }
}

/** For the filter bar: [value, label, test of a question]. */
function outcomeChoices() {
  const isRight = (model, question) => verdictOf(model, question) === "right";
  const some = (test, question) => models.some((model) => test(model, question));
  const every = (test, question) => models.every((model) => test(model, question));
  const each = models.flatMap((model) => [
    [`wrong-${model.id}`, `${model.name} is wrong`, (question) => isWrong(model, question)],
    [`right-${model.id}`, `${model.name} is right`, (question) => isRight(model, question)],
  ]);
  const together = [
    ["mixed", "some right, some wrong", (question) => some(isRight, question) && some(isWrong, question)],
    ["wrong", "all are wrong", (question) => every(isWrong, question)],
    ["right", "all are right", (question) => every(isRight, question)],
  ];
  return models.length > 1 ? [...each, ...together] : each;
}
