"""Putting a set of questions to a model, and saving its replies as predictions."""

from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from baselines.free_text import AnswerReader
from baselines.predictions import PredictionInfo
from baselines.question_sets import QuestionSet, load_questions
from romclevr.ask.items import Item, Style, dataset_items, photo_items
from romclevr.ask.journal import open_journal
from romclevr.ask.models import Failure, Model
from romclevr.ask.prompt import PROMPT_VERSION
from vqa_core.errors import UserError
from vqa_core.progress import notice, progress


def ask(
    source: str | Path,
    model: Model,
    out: str | Path,
    *,
    style: Style | None = None,
    split: str | None = None,
    limit: int | None = None,
) -> Path:
    """Asks whatever `out` has no reply to yet, and returns its path.

    `source` is a dataset (its test split by default), or a folder of photographs with a questions file.
    `limit` takes only the first questions.
    """
    style, out = style or Style(), Path(out)
    questions = load_questions(source, split)
    items = _items(questions, style, limit)
    taxonomy = questions.dataset.manifest["taxonomy"] if questions.dataset else None
    answers = [question["answer"] for question in questions.questions]
    reader = AnswerReader(taxonomy, {*answers, *(option for item in items for option in item.options)})
    known_ids = {question["question_id"] for question in questions.questions}
    causes: list[str] = []
    with (
        open_journal(out, _info(questions, items, model, style), items, known_ids) as journal,
        progress("Asking", len(items), "requests") as advance,
    ):

        def deliver(item: Item, reply: str | Failure) -> None:
            journal.add(item, _outcome(item, reply, reader, style))
            causes.extend([reply.cause] if isinstance(reply, Failure) else [])
            advance(1)

        advance(len(items) - len(journal.pending), paced=False)
        if journal.pending:
            model.answer(journal.pending, deliver, reasoning=style.reasoning)
    if len(causes) == len(items):
        raise UserError(f"Every request failed, the last with: {causes[-1]}")
    if causes:
        notice(
            f"Failed requests: {len(causes)}, the last with: {causes[-1]}\nThe same command asks them again."
        )
    return out


def _items(questions: QuestionSet, style: Style, limit: int | None) -> list[Item]:
    if questions.dataset and questions.split:
        items = dataset_items(questions.dataset, questions.split, style)
    else:
        folder = questions.path if questions.path.is_dir() else questions.path.parent
        items = photo_items(folder, questions.questions, style)
    by_question = (
        rotations for _, rotations in groupby(items, key=lambda item: item.question["question_id"])
    )
    # Without their scenes, which only the options needed.
    chosen = [replace(item, scene=None) for item in chain.from_iterable(islice(by_question, limit))]
    if not chosen:
        raise UserError(f"{questions.path} has no {questions.split} questions. Choose another --split.")
    return chosen


def _outcome(item: Item, reply: str | Failure, reader: AnswerReader, style: Style) -> dict[str, Any]:
    outcome: dict[str, Any]
    if isinstance(reply, Failure):
        outcome = {"answer": None, "status": "failed", "error": reply.cause}
    else:
        question, options = item.question, item.options
        answer = reader.read_choice(reply, question, options) if options else reader.read(reply, question)
        outcome = {"answer": answer, "status": "unreadable" if answer is None else "ok", "reply": reply}
    if item.options:
        outcome["options"] = item.options
    if style.circular:
        outcome |= {"rotation": item.rotation, "rotations": len(item.options)}
    return outcome


def _info(questions: QuestionSet, items: list[Item], model: Model, style: Style) -> PredictionInfo:
    asked = list(dict.fromkeys(item.question["question_id"] for item in items))
    views = None if style.views is None else sorted(set(style.views))
    numbers = ", ".join(str(view + 1) for view in views or ())
    shown = f"view{'s' * (len(views) > 1)} {numbers}" if views else "all views"
    variants = ["blind" * style.blind, shown * bool(views), "reasoning" * style.reasoning]
    return PredictionInfo(
        model=", ".join(filter(None, [model.name, *variants])),
        inputs="question only" if style.blind else f"{shown}, question",
        supervision=model.supervision,
        pretraining="the model's own",
        questions=str(questions.path.resolve()),
        split=questions.split,
        question_ids=asked if len(asked) < len(questions.questions) else None,
        form=style.form,
        views=views,
        blind=style.blind,
        details={"prompt_version": PROMPT_VERSION, "reasoning": style.reasoning, **model.details()},
    )
