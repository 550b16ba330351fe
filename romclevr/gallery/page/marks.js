// Which objects to mark, and how to speak of objects and questions.
"use strict";

// Display colours for the colour words. Any other word, and no word, is drawn in a neutral grey.
const PAINTS = new Map(
  Object.entries({
    red: "#e5484d",
    orange: "#f08c2e",
    yellow: "#f2d43f",
    green: "#46a758",
    blue: "#3e7bfa",
    purple: "#9b5de5",
    pink: "#f48fc0",
    brown: "#9a6a44",
    black: "#2b2d33",
    white: "#f1f1ee",
    gray: "#92969f",
  }),
);

const paintOf = (object) => PAINTS.get(object.color) ?? "#a9a39a";
const nameOf = (object) => [...new Set([object.color, object.class])].filter(Boolean).join(" ");
const isObjects = (output) => Array.isArray(output);

/**
 * Maps objects to their role at one step of a question: "target" for those that the step yields or
 * reads, and "anchor" for those singled out on the way to it.
 */
function marksOf(question, position = question.steps.length - 1) {
  const { steps } = question;
  const marks = new Map();
  const earlier = new Set(steps[position].inputs);
  for (const index of earlier) {
    steps[index].inputs.forEach((input) => earlier.add(input));
    if (steps[index].function === "unique") marks.set(steps[index].output[0], "anchor");
  }
  const objectsAt = ({ output, inputs }) =>
    isObjects(output) ? output : inputs.flatMap((i) => objectsAt(steps[i]));
  objectsAt(steps[position]).forEach((object) => marks.set(object, "target"));
  return marks;
}

/** The question that shows a scene off best: a short one that points at hidden objects. */
function featuredQuestion(scene, questions) {
  // Scenes take turns at the types, so that a page of cards shows all of them.
  const typeInTurn = dataset.types[scene.id.split("_").at(-1) % dataset.types.length];
  const appeal = (question) => {
    const marks = marksOf(question);
    const roles = new Set(marks.values());
    const hidden = [...marks.keys()].some((index) =>
      scene.objects[index].views.some((v) => v.state === "hidden"),
    );
    const clarity =
      4 * roles.has("target") + roles.has("anchor") - question.text.length / 100 - marks.size / 4;
    return clarity + 2 * hidden + (question.needs > 1) + 2.5 * (question.type === typeInTurn);
  };
  return questions.reduce(
    (best, question) => (appeal(question) > appeal(best) ? question : best),
    questions[0],
  );
}

/** Why a view does not show an object, or null if it does. */
function absence(scene, index, view) {
  const { state, behind } = scene.objects[index].views[view];
  const names = behind?.map((other) => (scene.objects[other] ? nameOf(scene.objects[other]) : "fixture"));
  if (names) return `hidden behind the ${listed(names)}`;
  return state === "seen" ? null : state;
}

function questionTags(question) {
  const tag = (text, kind = "") => html(`span.tag.${kind}`, {}, text);
  return [
    tag(spaced(question.type)),
    question.spatial && tag("spatial"),
    question.needs > 0 && tag(`needs ${needsLabel(question.needs)}`, question.needs > 1 ? "strong" : ""),
  ];
}

function legend() {
  const key = (kind, text) => html("span", {}, html(`i.key.${kind}`, {}), text);
  return html(
    "p.legend",
    {},
    key("target", "asked about"),
    key("anchor", "referred to"),
    key("hidden", "hidden here"),
  );
}

function objectChip(scene, index) {
  const object = scene.objects[index];
  const swatch = html("i.swatch", { style: { background: paintOf(object) } });
  return html("span.chip", { "data-object": index }, swatch, nameOf(object));
}
