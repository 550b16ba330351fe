"""What the page needs to call an answer right or wrong just as `romclevr score` does."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from baselines.free_text import AnswerReader
from baselines.judging import judge
from baselines.predictions import Prediction, PredictionInfo, read_predictions
from vqa_core.dataset import Dataset
from vqa_core.records import Question, Taxonomy


def right_spellings(examples: Collection[Question], taxonomy: Taxonomy) -> list[tuple[str, str, list[str]]]:
    """For each example's type and answer, the bare phrases that the scorer credits, such as "three"."""
    reader = AnswerReader(taxonomy, {question["answer"] for question in examples})
    phrases = reader.phrases
    by_meaning = defaultdict(list)
    for phrase, meaning in phrases.items():
        by_meaning[meaning].append(phrase)
    spellings = []
    for question in examples:
        answer = question["answer"]
        candidates = by_meaning[phrases.get(answer.casefold(), answer)]
        credited = [phrase for phrase in candidates if reader.read(phrase, question) == answer]
        spellings.append((question["type"], answer, sorted({answer, *credited})))
    return sorted(spellings)


def graded(dataset: Dataset, file: Path, split: str | None) -> dict[str, Any]:
    """A model's name, and its question id, verdict, answer and reply on each question it was to answer."""
    judgement = judge(file, dataset.root, split)
    lines: dict[str, list[Prediction]] = defaultdict(list)
    for line in read_predictions(file):
        lines[line["question_id"]].append(line)
    results = []
    for question in judgement.question_set.questions:
        question_id = question["question_id"]
        own = lines[question_id]
        if question_id in judgement.correct:
            verdict = "right" if judgement.correct[question_id] else "wrong" if own else "missing"
        elif any(line["status"] == "failed" for line in own):
            verdict = "failed"
        else:
            continue  # outside the subset that was asked
        answers = dict.fromkeys(line["answer"] for line in own if line["answer"])
        replies = [line["reply"] for line in own if line.get("reply")]
        results.append([question_id, verdict, " / ".join(answers), "\n".join(replies)])
    return {"name": _name(judgement.info), "results": results}


def _name(info: PredictionInfo) -> str:
    """With whatever tells it from other runs of the same model."""
    variants = [
        f"{info.resolution} px" if info.resolution else "",
        "shuffled" if info.shuffled and "shuffled" not in info.model else "",
        f"seed {info.seed}" if info.seed else "",
        info.form if info.form != "open" else "",
    ]
    return ", ".join(filter(None, [info.model, *variants]))
