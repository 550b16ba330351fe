"""Says what the objects or the templates could not supply, and what to change."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from question_gen.balance import Tally
from question_gen.giveaways import FEWEST_ANSWERS
from question_gen.job import Job
from vqa_core.programs.facts import VIEW, clear_label
from vqa_core.programs.functions import BOOL, INTEGER

_FEW_ANSWERS = 6
_SHORT = 0.9  # of what was wanted
_QUESTIONS_PER_ANSWER = 20  # with fewer, an answer may be rare by chance
_MOST_LISTED = 10


def _listed(words: Sequence[str]) -> str:
    more = len(words) - _MOST_LISTED
    return ", ".join(words[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def catalog_notices(job: Job) -> Iterator[str]:
    """What can be told before any scene is made."""
    kinds = {template.type: template.answer_kind for template in job.templates}
    for name, attribute in kinds.items():
        if attribute in (BOOL, INTEGER, VIEW):
            continue
        answers = Counter(
            filter(None, (clear_label(model, attribute, job.reading.hypernyms) for model in job.models))
        )
        cure = f"Add models, or labels, with other values of '{attribute}'."
        if len(answers) < 2:
            yield f"There will be no {name} questions: the models have {len(answers)} clear value(s) of '{attribute}'. {cure}"
        elif attribute in ("color", "class") and len(answers) < _FEW_ANSWERS:
            yield (
                f"{name} questions have only {len(answers)} possible answers ({_listed(sorted(answers))}), so a blind "
                f"guess gets {1 / len(answers):.0%}, and few descriptions leave {min(FEWEST_ANSWERS, len(answers))} of them open. {cure}"
            )
        if len(answers) > 1 and (top := answers.most_common(1)[0])[1] > 0.6 * answers.total():
            yield (
                f"{top[1]} of the {len(job.models)} models have the {attribute} '{top[0]}'. Answers are kept even, "
                f"so {name} questions may run short. {cure}"
            )


def split_shortfalls(job: Job, tally: Tally) -> Iterator[str]:
    wanted = tally.scenes * job.quota
    type_counts = tally.answer_counts.sum(axis=1)
    short = [
        f"{name} ({type_counts[index]:,.0f} of {wanted / len(job.types):,.0f})"
        for index, name in enumerate(job.types)
        if type_counts[index] < _SHORT * wanted / len(job.types) - job.quota / 2
    ]
    if short or type_counts.sum() < 0.975 * wanted:
        yield (
            f"{job.split} has {type_counts.sum():,.0f} of {wanted:,} questions"
            + (f", and is short of {_listed(short)}" if short else "")
            + ". The others would be doubtful or guessable. More objects in a scene, or more varied ones, would help."
        )
    if "count" in job.types:
        counts = tally.answer_counts[job.types.index("count"), : job.settings.highest_count + 1]
        rare = np.flatnonzero(counts < counts.mean() / 3)
        if len(rare) and counts.mean() >= _QUESTIONS_PER_ANSWER:
            yield (
                f"{job.split} has few or no count questions with the answer {_listed(list(map(str, rare)))}. "
                "Raise scene.max_objects, or lower questions.highest_count."
            )


def barren_templates(job: Job, tallies: Sequence[Tally]) -> Iterator[str]:
    """Those that no scene of any split could fill."""
    if scenes := sum(tally.scenes for tally in tallies):
        offered = np.any([tally.offered_templates for tally in tallies], axis=0)
        if barren := [
            template.name for template, used in zip(job.templates, offered, strict=True) if not used
        ]:
            yield (
                f"{len(barren)} template(s) found no clear, unguessable question in {scenes:,} scene(s): "
                f"{', '.join(barren)}."
            )
