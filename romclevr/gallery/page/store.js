// The dataset, loaded piece by piece. A page opened from disk may not fetch(), but it may run scripts.
"use strict";

/** What data/dataset.js says of the whole dataset, and `scenes`: a {split, index, id} for each. */
const dataset = {};

const MOST_CHUNKS_KEPT = 100;
const chunks = new Map();
let catalogue;

/** Each data file is one call of this function. */
function receive(data) {
  document.currentScript.received = data;
}

function loadData(name) {
  return new Promise((resolve, reject) => {
    const finish = () => {
      script.remove();
      if (script.received) resolve(script.received);
      else
        reject(new Error(`gallery/data/${name}.js is missing or damaged. "romclevr view" writes it again.`));
    };
    const script = html("script", { src: `data/${name}.js`, onload: finish, onerror: finish });
    document.head.append(script);
  });
}

async function loadDataset() {
  Object.assign(dataset, await loadData("dataset"));
  dataset.scenes = Object.entries(dataset.splits).flatMap(([split, size]) =>
    range(size).map((index) => ({ split, index, id: `${split}_${String(index).padStart(6, "0")}` })),
  );
}

/** All about one of `dataset.scenes`: its cameras, objects, outlines and questions. */
async function loadScene({ split, index }) {
  const name = `scenes-${split}-${Math.floor(index / dataset.scenesPerChunk)}`;
  if (!chunks.has(name)) chunks.set(name, loadData(name).then(nameStepFields));
  const chunk = chunks.get(name);
  if (chunks.size > MOST_CHUNKS_KEPT) chunks.delete(chunks.keys().next().value);
  return (await chunk)[index % dataset.scenesPerChunk];
}

/** Steps are stored as rows, which halves a chunk. An output is a list of objects, or text. */
function nameStepFields(scenes) {
  for (const question of scenes.flatMap((scene) => scene.questions)) {
    question.steps = question.steps.map(([name, values, inputs, output]) => ({
      function: name,
      values,
      inputs,
      output,
    }));
  }
  return scenes;
}

/** Every question, without its program. Also gives each of `dataset.scenes` its objects' `words`. */
function loadCatalogue() {
  catalogue ??= Promise.all(dataset.catalogues.map(loadData)).then((parts) => {
    const questions = [];
    parts.flat().forEach(([words, rows], position) => {
      const scene = Object.assign(dataset.scenes[position], { words });
      for (const [id, text, answer, type, spatial, needs] of rows) {
        questions.push({ id, text, answer, type, spatial, needs, scene });
      }
    });
    return questions;
  });
  return catalogue;
}
