// Whether an answer is right. The scorer's reading of sentences is not repeated here: the page gives a
// verdict only where it must be the scorer's too, and otherwise says "ungraded".
"use strict";

// Words by which a sentence can give a number, a yes or a no without spelling it.
const INDIRECT_WORDS =
  /\b(there|no|nothing|single|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth)/;

const folded = (text) => text.toLowerCase().trim().replace(/\s+/g, " ");
const lettersOf = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** A function from an answer to one of `questions` to "right", "wrong" or "ungraded". */
function graderFor(questions) {
  const plainAnswers = new Set(questions.map(({ answer }) => folded(answer)));
  const spellingsOf = new Map(
    dataset.spellings.map(([type, answer, all]) => [`${type} ${answer}`, all.map(folded)]),
  );
  return (answer, question) => {
    const text = folded(answer);
    if (plainAnswers.has(text)) return text === folded(question.answer) ? "right" : "wrong";
    const spellings = spellingsOf.get(`${question.type} ${question.answer}`);
    if (spellings.includes(text.replace(/^(an?|the) |[.!]$/g, ""))) return "right";
    const letters = lettersOf(text);
    const namesIt = spellings.some((spelling) => letters.includes(lettersOf(spelling)));
    const mayImplyIt = /^(yes|no|\d+)$/.test(question.answer) && INDIRECT_WORDS.test(text);
    return namesIt || mayImplyIt ? "ungraded" : "wrong";
  };
}

/** One question's result from its lines: one, or under circular scoring one for each rotation. */
function resultFrom(lines, question, grade) {
  const verdicts = lines.map(({ answer, status }) =>
    answer && status === "ok" ? grade(answer, question) : "wrong",
  );
  let verdict = ["wrong", "ungraded"].find((worse) => verdicts.includes(worse)) ?? "right";
  if (lines.some(({ rotations }) => rotations > lines.length)) verdict = "wrong";
  if (lines.some(({ status }) => status === "failed")) verdict = "failed";
  return {
    verdict: lines.length ? verdict : "missing",
    answer: [...new Set(lines.map(({ answer }) => answer).filter(Boolean))].join(" / "),
    reply: lines
      .map(({ reply }) => reply)
      .filter(Boolean)
      .join("\n"),
  };
}

const verdictOf = (model, question) => model.results.get(question.id)?.verdict;
const isWrong = (model, question) => ["wrong", "missing"].includes(verdictOf(model, question));

/** Counts of each verdict. A failed request is left out, and any ungraded answer leaves the accuracy open. */
function tally(model, questions) {
  const counts = { right: 0, wrong: 0, missing: 0, failed: 0, ungraded: 0 };
  for (const question of questions) {
    const verdict = verdictOf(model, question);
    if (verdict) counts[verdict] += 1;
  }
  const total = counts.right + counts.wrong + counts.missing;
  return { ...counts, total, accuracy: total && !counts.ungraded ? counts.right / total : null };
}
