// One scene: its views, its plan, its questions, and the chosen question's program step by step.
"use strict";

async function scenePage(route) {
  const entry = dataset.scenes.find(({ id }) => id === route.scene);
  if (!entry) throw new Error(`This dataset has no scene "${route.scene}".`);
  const [scene, found] = await Promise.all([loadScene(entry), matches(route)]);
  const passing = passingQuestions(scene, found.questions && (found.questions.get(entry) ?? []));
  const chosen = scene.objects[route.object] ? Number(route.object) : null;
  const question =
    scene.questions.find(({ id }) => id === route.question) ??
    featuredQuestion(scene, passing.length ? passing : scene.questions);
  const step = question?.steps[route.step] ? Number(route.step) : question?.steps.length - 1;

  let marks = question ? marksOf(question, step) : new Map();
  if (chosen !== null) marks = new Map([[chosen, "target"]]);
  const questions = [...new Set([...passing, ...scene.questions])];
  return html(
    "div.scene",
    { onclick: chooseObject, onpointerover: pointAt },
    sceneBar(entry, found.scenes),
    question && heading(scene, question),
    html("div.stage", {}, viewsOf(scene, marks, { detailed: true })),
    html(
      "div.working",
      {},
      question && replies(question),
      question && program(scene, question, chosen === null ? step : null),
      panel("From above", planOf(scene, marks)),
    ),
    html("div.lists", {}, question && questionList(questions, passing, question), objectTable(scene, chosen)),
  );
}

function sceneBar(entry, scenes) {
  const position = scenes.indexOf(entry);
  const neighbour = (offset, key, label) => {
    const other = position >= 0 && scenes[position + offset];
    return html("a.button", { href: other && sceneLink(other), "data-key": key }, label);
  };
  const page = Math.floor(position / CARDS_PER_PAGE) + 1;
  return html(
    "nav.scene-bar",
    {},
    html(
      "a.button",
      { href: linkTo({ ...LEAVE_PAGE, page: page > 1 ? page : null }), "data-key": "Escape" },
      "All scenes",
    ),
    html("span.scene-id", {}, entry.id),
    neighbour(-1, "p", "Previous"),
    neighbour(1, "n", "Next"),
  );
}

function heading(scene, question) {
  const names = (views) => views.map((view) => scene.cameras[view].name).join(" + ");
  const sets = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(question.sufficient.map(names));
  const enough = question.needs === 0 ? "Any one view is enough" : `Can be answered from ${sets}`;
  return html(
    "header.heading",
    {},
    html("h1", {}, question.text, " ", html("span.answer", {}, question.answer)),
    html(
      "div",
      {},
      questionTags(question),
      question.sufficient.length > 0 && html("span.enough", {}, enough),
      legend(),
    ),
  );
}

/** A button that moves within the scene. `key` names the key that also presses it. */
function mover(tag, changes, { key, current }, ...children) {
  const onclick = async () => {
    await adjustRoute({ object: null, ...changes });
    // On a narrow screen the list lies below the views.
    if (changes.question) document.querySelector(".heading").scrollIntoView({ block: "nearest" });
  };
  const id = `move-${Object.entries(changes)[0].join("-")}`; // lets the focus survive a redraw
  return html(`button.${tag}`, { onclick, id, "data-key": key, "aria-current": current }, children);
}

/** The keys that press the buttons before and after the current one. */
const keyFor = (position, current, before, after) =>
  ({ [current - 1]: before, [current + 1]: after })[position];

function program(scene, question, current) {
  const steps = question.steps.map((step, position) => {
    const from = step.inputs.some((input) => input !== position - 1) && step.inputs.map((input) => input + 1);
    let result = html("span.answer", {}, step.output);
    if (isObjects(step.output)) {
      const few = step.output.length === 1 || (position === current && step.output.length > 0);
      result = few
        ? step.output.map((index) => objectChip(scene, index))
        : counted(step.output.length, "object");
    }
    return mover(
      "step",
      { step: position },
      {
        key: current !== null && keyFor(position, current, "ArrowLeft", "ArrowRight"),
        current: position === current,
      },
      html("span.number", {}, `${position + 1}`),
      html(
        "span.call",
        {},
        step.function,
        step.values.map((value) => [" ", html("b", {}, value)]),
        from && html("small", {}, ` of ${from.join(", ")}`),
      ),
      html("span.result", {}, result),
    );
  });
  return panel(["Program", html("kbd", {}, "← →")], html("div.steps", {}, steps));
}

function questionList(questions, passing, current) {
  const items = questions.map((question, position) =>
    mover(
      passing.includes(question) ? "question" : "question.faded",
      { question: question.id, step: null },
      { key: keyFor(position, questions.indexOf(current), "k", "j"), current: question === current },
      html("span", {}, question.text),
      html("b", {}, question.answer),
      models.length > 0 && html("span.verdicts", {}, verdictChips(question)),
    ),
  );
  return panel(
    [counted(questions.length, "question"), html("kbd", {}, "j k")],
    html("div.questions", {}, items),
  );
}

function objectTable(scene, chosen) {
  const rows = scene.objects.map((object, index) => {
    const shares = object.views.map(({ state, percent }, view) => {
      const title = absence(scene, index, view);
      return html(`td.share.${state === "hidden" ? "hidden" : ""}`, { title }, `${percent}%`);
    });
    const name = html(
      "button",
      { title: [object.model, ...object.hypernyms].join(", ") },
      objectChip(scene, index),
    );
    return html(
      "tr",
      { "data-object": index, "aria-current": index === chosen },
      html("td", {}, name),
      shares,
    );
  });
  return panel(
    "Share that each view shows",
    table(["", ...scene.cameras.map((_, view) => `${view + 1}`)], rows),
  );
}

function chooseObject({ target }) {
  const index = target.closest("[data-object]")?.dataset.object;
  if (index && !target.closest(".step"))
    adjustRoute({ object: currentRoute().object === index ? null : index });
}

/** Pointing at an object or a view anywhere lights it up everywhere. */
function pointAt({ target, currentTarget }) {
  for (const key of ["object", "view"]) {
    const pointed = target.closest(`[data-${key}]`)?.dataset[key];
    for (const element of currentTarget.querySelectorAll(`[data-${key}]`)) {
      element.classList.toggle("pointed", element.dataset[key] === pointed);
    }
  }
}
