// Reading the prediction files that a user picks or drops on the page.
"use strict";

const INFO_SUFFIX = ".meta.json";
const INFO_FORMAT_VERSION = 1;
const MOST_MEBIBYTES = 400; // a browser's strings end at 512

function acceptPredictionFiles() {
  const picker = byId("prediction-files");
  picker.onchange = async () => {
    await loadPredictionFiles([...picker.files]);
    picker.value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    loadPredictionFiles([...event.dataTransfer.files]);
  });
}

async function loadPredictionFiles(files) {
  byId("main").setAttribute("aria-busy", true);
  byId("messages").replaceChildren();
  const named = (name) => files.find((file) => file.name === name);
  for (const file of files) {
    const isInfo = file.name.endsWith(INFO_SUFFIX);
    if (isInfo && named(file.name.slice(0, -INFO_SUFFIX.length))) continue;
    try {
      if (isInfo) throw new Error("only describes a prediction file. Load the two together.");
      await loadPredictionFile(file, named(file.name + INFO_SUFFIX));
    } catch (error) {
      showMessage(`${file.name} ${error.message}`);
    }
  }
  buildFilterBar();
  await adjustRoute({ ...LEAVE_PAGE, tab: "models" });
}

async function loadPredictionFile(file, infoFile) {
  if (file.size > MOST_MEBIBYTES * 2 ** 20) throw new Error(`is over the limit of ${MOST_MEBIBYTES} MiB.`);
  const info = infoFile ? parsed(await infoFile.text(), `comes with a ${INFO_SUFFIX} that`) : {};
  if (info.format_version > INFO_FORMAT_VERSION) throw new Error("has a newer format. Upgrade romclevr.");
  const lines = linesByQuestion(recordsOf(await file.text()));
  const asked = askedQuestions(await loadCatalogue(), lines, info.question_ids);
  const grade = graderFor(asked);
  const results = asked.map((question) => [
    question.id,
    resultFrom(lines.get(question.id) ?? [], question, grade),
  ]);
  const { missing, ungraded } = tally(
    addModel(`${info.model ?? file.name.replace(/\.\w+$/, "")}`, results),
    asked,
  );
  if (ungraded) {
    showMessage(
      `${file.name} has ${counted(ungraded, "answer")} in free text that only the scorer can read. ` +
        `To see its accuracy, run: romclevr view DATASET --predictions ${file.name}`,
    );
  }
  if (missing && !infoFile) {
    showMessage(
      `${file.name} lacks ${counted(missing, "answer")}, counted as wrong. ` +
        `If only some questions were asked, load ${file.name}${INFO_SUFFIX} together with it.`,
    );
  }
}

function parsed(text, where) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(
      `${where} is not valid JSON. A prediction file has one {"question_id", "answer"} a line.`,
    );
  }
}

/** The objects of JSON Lines, or of one JSON list. */
function recordsOf(text) {
  if (text.trimStart().startsWith("[")) return parsed(text, "holds a list that");
  return text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() ? [parsed(line, `line ${index + 1}`)] : []));
}

const plainKey = (key) => folded(`${key}`.replaceAll("-", " ")).replaceAll(" ", "_");
const asText = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : `${value ?? ""}`.trim());

function checkedLine(record, number) {
  const line = Object.fromEntries(Object.entries(record ?? {}).map(([key, value]) => [plainKey(key), value]));
  const status = plainKey(line.status || "ok");
  if (line.answer === undefined && Array.isArray(line.answer_top10))
    line.answer = line.answer_top10[0] ?? null;
  const refuse = (cause) => {
    throw new Error(`entry ${number} ${cause}`);
  };
  if (!["ok", "unreadable", "failed"].includes(status)) refuse(`has the unknown status "${status}".`);
  if (!line.question_id || (line.answer === undefined && status === "ok"))
    refuse("needs question_id and answer.");
  if (line.answer instanceof Object) refuse("has several values as its answer. Give one string.");
  const rotation = line.rotation ?? 0;
  const rotations = Number.isInteger(line.rotation) ? line.rotations : 1;
  if (!(rotation >= 0 && rotation < rotations)) refuse("needs whole numbers with 0 <= rotation < rotations.");
  return {
    id: asText(line.question_id),
    answer: asText(line.answer),
    reply: `${line.reply ?? ""}`,
    status,
    rotation,
    rotations,
  };
}

/** A failed request gives way to a reply, wherever that stands in the file. */
function linesByQuestion(records) {
  const kept = new Map();
  records.forEach((record, index) => {
    const line = checkedLine(record, index + 1);
    const key = `${line.id} ${line.rotation}`;
    if ((kept.get(key)?.status ?? "failed") === "failed") kept.set(key, line);
    else if (line.status !== "failed")
      throw new Error(`entry ${index + 1} answers "${line.id}" a second time.`);
  });
  if (!kept.size) throw new Error("holds no predictions.");
  return Map.groupBy(kept.values(), ({ id }) => id);
}

/** The stated subset, or else every question of the splits that the file answers. */
function askedQuestions(questions, lines, subset) {
  const answered = questions.filter(({ id }) => lines.has(id));
  if (answered.length < lines.size) {
    throw new Error(
      `answers ${counted(lines.size - answered.length, "question")} that this dataset does not have. ` +
        "It was made for another dataset, or the questions were written again since.",
    );
  }
  const splits = new Set(answered.map(({ scene }) => scene.split));
  const chosen = subset && new Set(subset);
  return questions.filter(({ id, scene }) => (chosen ? chosen.has(id) : splits.has(scene.split)));
}
