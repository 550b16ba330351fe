"""Rules out questions whose words give the answer away, or could be read in two ways."""

import re
from functools import lru_cache
from itertools import combinations

import numpy as np

from question_gen.job import Job
from question_gen.search import Fillings
from question_gen.templates.model import Template
from vqa_core.programs.facts import VIEW
from vqa_core.programs.functions import BOOL, INTEGER


def _phrase(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


@lru_cache(maxsize=256)
def _mentions(words: tuple[str, ...], answers: tuple[str, ...]) -> np.ndarray:
    """(words + 1, answers) booleans: "golf ball" mentions "ball". The last row is for an unused slot."""
    phrases = list(map(_phrase, answers))
    rows = [[answer in word for answer in phrases] for word in map(_phrase, (*words, ""))]
    return np.array(rows, bool).reshape(len(words) + 1, len(answers))


def says_its_answer(job: Job, template: Template, found: Fillings) -> np.ndarray:
    if template.answer_kind == BOOL:
        return np.zeros(len(found.scene), bool)
    answers = tuple(job.answer_texts(template))
    counts = template.answer_kind == INTEGER  # the number of a view says nothing of a count
    text = re.sub(r"(?i)\bview \d+", "", template.fixed_text) if counts else template.fixed_text
    said = _mentions((text,), answers)[0, found.answer]
    for slot, words in zip(template.slots, found.words, strict=True):
        if not slot.fixed and not (counts and slot.kind == VIEW):
            said |= _mentions(tuple(job.vocabulary[slot.kind]), answers)[words, found.answer]
    return said


def repeats_a_word(job: Job, template: Template, found: Fillings) -> np.ndarray:
    """Such as "the orange-colored orange"."""
    repeats = np.zeros(len(found.scene), bool)
    for description in template.descriptions:
        for adjective, noun in combinations(description.slots, 2):
            nouns, adjectives = (
                tuple(job.vocabulary[template.slots[slot].kind]) for slot in (noun, adjective)
            )
            if (table := _mentions(nouns, adjectives)).any():
                repeats |= table[found.words[noun], found.words[adjective]] & (found.words[adjective] >= 0)
    return repeats


def leaves_the_kind_open(job: Job, template: Template, found: Fillings) -> np.ndarray:
    """Such as "the same kind as the purple toy", which to some is any toy."""
    nodes, unclear = template.nodes, np.zeros(len(found.scene), bool)
    anchors = [node.inputs[0] for node in nodes if node.function.name == "same_class"]
    if nodes[-1].function.name == "equal_class":
        anchors += [nodes[query].inputs[0] for query in nodes[-1].inputs]
    for anchor in anchors:
        for step in template.set_steps(nodes[anchor].inputs[0]):
            if nodes[step].function.name == "filter_class":
                is_hypernym = [word in job.reading.hypernyms for word in (*job.vocabulary["class"], "")]
                unclear |= np.array(is_hypernym)[found.words[nodes[step].slots[0]]]
    return unclear
