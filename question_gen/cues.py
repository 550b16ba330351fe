"""The cues in a question's words from which a text-only model could learn its answer.

A cue is a few of the template's slots in their roles: the noun that is counted, the colour of an anchor,
an anchor together with its relation. Each filled-in cue is hashed to a place in the balance's ledger.
"""

from dataclasses import dataclass

import numpy as np

from question_gen.job import stable_hash
from question_gen.templates.model import Template
from vqa_core.programs.functions import OBJECT

LEDGER_SIZE = 1 << 22

# How much an uneven answer counts, by the kind of cue.
_TEMPLATE, _SUBJECT, _ANCHOR, _PAIR = 2.0, 4.0, 1.2, 2.0


@dataclass(frozen=True)
class _Mention:
    """A description, and where it stands in the program."""

    slots: tuple[int, ...]
    anchors: str  # the relation that it is the anchor of; "" if it describes what is asked about
    relation_slots: tuple[int, ...]  # the values of that relation
    depth: int  # how many relations lie between it and the answer
    within: tuple[str, ...]  # the relations whose results it filters


def _mentions(template: Template) -> list[_Mention]:
    """Nearest to the answer first."""
    by_last_slot = {
        description.slots[-1]: description for description in template.descriptions if description.slots
    }
    found = []

    def visit(index: int, anchors: str, relation_slots: tuple[int, ...], depth: int) -> None:
        node = template.nodes[index]
        if node.slots and (description := by_last_slot.pop(node.slots[0], None)):
            within = tuple(
                sorted(template.nodes[step].function.name for step in template.relations_in(index))
            )
            found.append(_Mention(description.slots, anchors, relation_slots, depth, within))
        for source, kind in zip(node.inputs, node.function.inputs, strict=True):
            if node.function.is_relation and kind == OBJECT:
                visit(source, node.function.name, node.slots, depth + 1)
            else:
                visit(source, anchors, relation_slots, depth)

    visit(len(template.nodes) - 1, "", (), 0)
    return sorted(found, key=lambda mention: mention.depth)


class Cues:
    """Those of one template. Templates of one type share a cue if it has the same role in both."""

    def __init__(self, template: Template, *, by_words: bool) -> None:
        self._template = template
        self._slots = len(template.slots)
        self._offsets: list[int] = []
        self._factors: list[np.ndarray] = []
        self.weights: list[float] = []
        if by_words:
            self._add_all()

    def _add_all(self) -> None:
        template = self._template
        mentions = _mentions(template)
        described = {slot for mention in mentions for slot in mention.slots}
        self._add(_TEMPLATE, template.name)
        self._add(
            _TEMPLATE,
            (template.name, "relations"),
            *((slot,) for slot in range(self._slots) if slot not in described),
        )
        self._add(_TEMPLATE, (template.name, "forms"), (self._slots,))
        ends = template.nodes[-1].function.name
        subjects = [mention for mention in mentions if not mention.depth]
        for place, mention in enumerate(mentions):
            weight = _ANCHOR if mention.depth else _SUBJECT
            # "More A than B" needs to know which is which, and so does a reader of "A or B".
            role = (mention.anchors, min(mention.depth, 2)) if mention.depth else (ends, place, len(subjects))
            for slot in mention.slots:
                self._add(weight, (role, template.slots[slot].kind), (slot,))
            self._add(weight, (role, mention.within), mention.slots, mention.relation_slots)
        if mentions:
            self._add(_SUBJECT, (template.name, "first"), mentions[0].slots)
        if len(mentions) > 1:
            self._add(
                _PAIR,
                ("pair", mentions[0].anchors, mentions[1].anchors),
                mentions[0].slots,
                mentions[1].slots,
            )

    def _add(self, weight: float, name: object, *groups: tuple[int, ...]) -> None:
        kinds = [*(slot.kind for slot in self._template.slots), "forms"]
        factors = np.zeros(self._slots + 1, np.int64)
        for position, group in enumerate(groups):
            for slot in group:
                factors[slot] += stable_hash(self._template.type, name, position, kinds[slot]) % LEDGER_SIZE
        self._offsets.append(stable_hash(self._template.type, name) % LEDGER_SIZE)
        self._factors.append(factors)
        self.weights.append(weight)

    def places(self, words: np.ndarray) -> np.ndarray:
        """(cues, rows) places in the ledger, from words (slots, rows)."""
        forms = (1 << np.arange(self._slots) % 24) @ (words >= 0)
        factors = np.array(self._factors, float).reshape(-1, self._slots + 1)
        sums = (factors @ np.vstack([words + 1, forms]).astype(float)).astype(
            np.int64
        )  # exact, and quicker in floats
        return (sums + np.array(self._offsets, np.int64)[:, None]) & (LEDGER_SIZE - 1)


def program_keys(template: Template, words: np.ndarray) -> np.ndarray:
    """(rows,) hashes that are equal for equal programs, and for those that only reorder the same words."""
    steps = sorted(
        node.function.name for node in template.nodes if not node.function.name.startswith("filter_")
    )
    keys = np.full(words.shape[1], stable_hash(steps))
    for slot, chosen in zip(template.slots, words, strict=True):
        mixed = (chosen + 1) * stable_hash(slot.kind)  # overflows, as a hash should; 0 for an unused slot
        keys += (mixed ^ mixed >> 31) * stable_hash("mix")
    return keys
