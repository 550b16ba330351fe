"""Says what the objects or the templates could not supply, and what to change."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from question_gen.balance import Tally
from question_gen.job import Job
from vqa_core.programs.facts import VIEW, clear_label
from vqa_core.programs.functions import BOOL, INTEGER

_FEW_ANSWERS = 6
_DOMINANT = 0.6  # of the models
_SHORT_TYPE, _SHORT_SPLIT = 0.9, 0.975  # of what was wanted
_QUESTIONS_PER_ANSWER = 20  # with fewer, an answer may be rare by chance
_OFTEN_TOO_HIGH = 0.25  # of the counts that the templates find
_MOST_LISTED = 5


def _listed(words: Sequence[str]) -> str:
    more = len(words) - _MOST_LISTED
    return ", ".join(words[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def catalog_notices(job: Job) -> Iterator[str]:
    """What can be told before any scene is made."""
    for name, attribute in {template.type: template.answer_kind for template in job.templates}.items():
        if attribute in (BOOL, INTEGER, VIEW):
            continue
        labels = (clear_label(model, attribute, job.reading.hypernyms) for model in job.models)
        answers = Counter(filter(None, labels))
        cure = f"Add models with another clear {attribute}."
        if len(answers) < 2:
            yield f"There will be no {name} questions, for want of two possible answers. {cure}"
            continue
        if attribute in ("color", "class") and len(answers) < _FEW_ANSWERS:
            yield (
                f"{name} questions have only {len(answers)} possible answers ({_listed(sorted(answers))}), "
                f"so a blind guess gets {1 / len(answers):.0%}. {cure}"
            )
        word, models = answers.most_common(1)[0]
        if models > _DOMINANT * answers.total():
            yield (
                f"{models} of the {len(job.models)} models have the {attribute} '{word}'. "
                f"Answers are kept even, so {name} questions may run short. {cure}"
            )


def _counts_too_high(job: Job, tally: Tally) -> str | None:
    """The cause and the cure, if the limit on counts turns many questions away."""
    sound, too_high = tally.fillings[[template.answer_kind == INTEGER for template in job.templates]].sum(0)
    if too_high <= _OFTEN_TOO_HIGH * sound:
        return None
    return (
        f"{too_high / sound:.0%} of the counts that the templates find are above "
        f"questions.highest_count ({job.settings.highest_count}). Raise it, or count fewer objects."
    )


def split_shortfalls(job: Job, tally: Tally) -> Iterator[str]:
    wanted = tally.scenes * job.quota
    type_counts, share = tally.answer_counts.sum(axis=1), wanted / len(job.types)
    short = [
        f"{name} ({count:,.0f} of {share:,.0f})"
        for name, count in zip(job.types, type_counts, strict=True)
        if count < _SHORT_TYPE * share - job.quota
    ]
    lacks = []
    if type_counts.sum() < _SHORT_SPLIT * wanted:
        lacks.append(f"only {type_counts.sum():,.0f} of {wanted:,} questions")
    if short:
        lacks.append(f"less than an even share of {_listed(short)}")
    if lacks:
        cause = _counts_too_high(job, tally) or (
            "any more would be doubtful, guessable or repeated. "
            "More objects in a scene, more varied models or more templates would help."
        )
        yield f"{job.split} has {', and '.join(lacks)}: {cause}"
    if "count" in job.types:
        counts = tally.answer_counts[job.types.index("count"), : job.settings.highest_count + 1]
        rare = np.flatnonzero(counts < counts.mean() / 3)
        if len(rare) and counts.mean() >= _QUESTIONS_PER_ANSWER:
            cure = "Raise scene.max_objects, or lower questions.highest_count."
            if rare[-1] < job.settings.highest_count:
                cure = "Add templates that can have such a count."
            yield (
                f"{job.split} has few or no count questions with the answer {_listed(list(map(str, rare)))}. "
                + cure
            )


def barren_templates(job: Job, tallies: Sequence[Tally]) -> Iterator[str]:
    """Those that no scene of any split could fill."""
    if scenes := sum(tally.scenes for tally in tallies):
        offered = np.any([tally.offered_templates for tally in tallies], axis=0)
        names = np.array([template.name for template in job.templates])
        sound, too_high = np.sum([tally.fillings for tally in tallies], axis=0).T
        capped = ~offered & (too_high > _OFTEN_TOO_HIGH * sound)
        if capped.any():
            yield (
                f"No question came from {_listed(names[capped].tolist())}, whose counts are above "
                f"questions.highest_count ({job.settings.highest_count}). Raise it."
            )
        if barren := names[~offered & ~capped].tolist():
            yield (
                f"{len(barren)} of {len(offered)} templates found no clear, unguessable question in "
                f"{scenes:,} scene{'s' * (scenes > 1)}: {_listed(barren)}."
            )
