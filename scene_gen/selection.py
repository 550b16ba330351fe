"""Which models a scene holds."""

from collections import Counter, defaultdict

import numpy as np

from object_db.catalog import Model

_THEMED_SHARE = 0.75
_LARGEST_THEME = 6
_UNTHEMED_OBJECTS = 2  # room for something tall, and something that it can hide


class ModelPool:
    """The models of one split. Classes are equally likely, however many models each has."""

    def __init__(self, models: list[Model], held_out: frozenset[str]) -> None:
        self._models = models
        class_sizes = Counter(model.class_name for model in models)
        self._weights = np.array([1 / class_sizes[model.class_name] for model in models])
        self._held_out = [index for index, model in enumerate(models) if model.name in held_out]
        groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, model in enumerate(models):
            words = {"class": [model.class_name], "hypernym": model.hypernyms, "color": [model.color]}
            for kind in words:
                for word in filter(None, words[kind]):
                    groups[kind][word].append(index)
        self._themes = [list(by_word.values()) for by_word in groups.values()]

    def draw(self, count: int, rng: np.random.Generator) -> list[Model]:
        """Often several of one class, hypernym or colour: without that, counts above 2 are too rare."""
        chosen = self._among(self._held_out, 1, rng) if self._held_out else []
        largest = min(count - len(chosen) - _UNTHEMED_OBJECTS, _LARGEST_THEME)
        if largest >= 2 and rng.random() < _THEMED_SHARE:
            themes = self._themes[rng.integers(len(self._themes))]
            chosen += self._among(themes[rng.integers(len(themes))], int(rng.integers(2, largest + 1)), rng)
        chosen += self._among(list(range(len(self._models))), count - len(chosen), rng)
        return [self._models[index] for index in chosen]

    def _among(self, indices: list[int], count: int, rng: np.random.Generator) -> list[int]:
        weights = self._weights[indices]
        return rng.choice(indices, count, p=weights / weights.sum()).tolist()
