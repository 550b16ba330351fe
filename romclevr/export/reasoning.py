"""A question's program, run on its scene and told in numbered sentences."""

from collections.abc import Sequence
from typing import Any

from vqa_core.programs import Executor, Reading, answer_text
from vqa_core.records import Scene, Step

# {0} and {1} are a step's inputs, and {word} and {last} its first and last value inputs.
_SENTENCES = {
    "relate": "{relation} {0}",
    "relate_in_view": "{relation} {0}, seen from view {last}",
    "occluders": "Hiding {0} in view {word}",
    "taller": "Taller than {0}",
    "shorter": "Shorter than {0}",
    "between": "Between {0} and {1}",
    "nearest": "Of {0}, the nearest to {1}",
    "farthest": "Of {0}, the farthest from {1}",
    "filter_visible": "Of {0}, those visible in view {word}",
    "filter_hidden": "Of {0}, those hidden in view {word}",
    "filter": "Of {0}, those with the {attribute} {word}",
    "same": "Same {attribute} as {0}",
    "intersect": "Of {0}, those also among {1}",
    "union": "Together, {0} and {1}",
    "count": "The number of {0}",
    "exist": "Any among {0}",
    "contains": "Is {1} among {0}",
    "query_hiding_view": "The view that hides {0}",
    "query_showing_view": "The view that shows {0}",
    "query": "The {attribute} of {0}",
    "equal": "Are {0} and {1} the same",
    "less_than": "Is {0} less than {1}",
    "greater_than": "Is {0} more than {1}",
}
_RELATIONS = {"left": "Left of", "right": "Right of", "front": "In front of", "behind": "Behind"}


class Narrator:
    def __init__(self, scene: Scene, reading: Reading) -> None:
        self.scene, self._executor = scene, Executor(scene, reading)
        self._seen_from = reading.visibility.hidden_below

    def steps(self, program: Sequence[Step]) -> list[str]:
        lines: list[str] = []
        mentions: list[str] = []  # how later sentences refer to each step's output
        outputs: list[Any] = self._executor.run(program)
        for step, output in zip(program, outputs, strict=True):
            if step["function"] == "scene":
                mentions.append("all objects")
            elif step["function"] == "unique":
                mentions.append(f"the {self._name(output)}")
                lines[-1:] = [f"{line[:-1]} ({self._where(output)})." for line in lines[-1:]]
            else:
                is_set = isinstance(output, list)
                found = (", ".join(map(self._name, output)) or "none") if is_set else answer_text(output)
                lines.append(f"{len(lines) + 1}. {_sentence(step, mentions)}: {found}.")
                mentions.append(f"the objects in step {len(lines)}" if is_set else found)
        return lines

    def _name(self, index: int) -> str:
        thing = self.scene["objects"][index]
        return " ".join(filter(None, [thing["color"], thing["class"]]))

    def _where(self, index: int) -> str:
        pixels = self.scene["objects"][index]["visible_pixels"]
        views = [str(view + 1) for view, count in enumerate(pixels) if count >= self._seen_from]
        return f"seen in view{'s' * (len(views) > 1)} {', '.join(views)}"


def _sentence(step: Step, mentions: list[str]) -> str:
    function, words = step["function"], step["value_inputs"] or [""]
    verb, _, attribute = function.partition("_")
    inputs = [mentions[index] for index in step["inputs"]]
    relation = _RELATIONS.get(words[0])
    sentence = _SENTENCES.get(function) or _SENTENCES[verb]
    return sentence.format(*inputs, attribute=attribute, word=words[0], last=words[-1], relation=relation)
