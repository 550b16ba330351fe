"""The words for objects: the curated ones, and those that a user's labels add."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from object_db.names import plain_word
from vqa_core.records import ClassEntry, Taxonomy

DATA = Path(__file__).parent / "data"


def read_data(path: Path) -> Any:
    """One of the package's own YAML files."""
    return yaml.load(path.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@dataclass(frozen=True)
class Word:
    leaf: bool
    singular: str
    plural: str
    parents: list[str] = field(default_factory=list)
    maybe: list[str] = field(default_factory=list)  # words that some would apply to it and others refuse
    synsets: list[str] = field(default_factory=list)
    mass: str | None = None
    synonyms: list[str] = field(default_factory=list)
    wordnet_match: bool = True  # false if WordNet lacks the word, so that `synsets` are only near it
    like: str | None = None  # the curated word that it is a user's synonym of


@cache
def curated_words() -> dict[str, Word]:
    data = read_data(DATA / "taxonomy.yaml")
    return {name: _word(name, entry, kind == "leaves") for kind in data for name, entry in data[kind].items()}


def _word(name: str, entry: dict[str, Any], leaf: bool) -> Word:
    singular = entry.get("singular", name)
    given = {key: value for key, value in entry.items() if key not in ("is", "also")}
    parents = entry.get("is", []) + entry.get("also", [])
    return Word(**{"singular": singular, "plural": f"{singular}s", **given}, leaf=leaf, parents=parents)


class Vocabulary:
    """The curated words, to which one database's labels may add."""

    def __init__(self) -> None:
        self.words = dict(curated_words())
        self._spellings = {
            plain_word(form): name
            for name, word in self.words.items()
            for form in (*word.synonyms, word.singular, word.plural)
        }

    def lookup(self, text: str) -> str | None:
        """The word that `text` is a form or a synonym of."""
        return text if text in self.words else self._spellings.get(text)

    def hypernyms(self, name: str) -> list[str]:
        """Every word that certainly applies too, nearest first."""
        found = [name]
        for word in found:  # grows as it goes
            found += [parent for parent in self.words[word].parents if parent not in found]
        return found[1:]

    def doubts(self, name: str, of_model: Iterable[str] = ()) -> list[str]:
        """The words that people could apply to, or refuse, a model of this class."""
        certain = [name, *self.hypernyms(name)]
        maybe = {*of_model, *(doubt for word in certain for doubt in self.words[word].maybe)}
        return sorted(maybe.union(*map(self.hypernyms, maybe)).difference(certain))

    def look_alikes(self, name: str, classes: set[str]) -> list[str]:
        """The classes that a model of this one may have too: narrower kinds of a "ball", or a synonym."""
        word = self.words[name]
        broad = name in curated_words() and not word.leaf
        return [
            other
            for other in sorted(classes - {name})
            if (self.words[other].like or other) == (word.like or name)
            or (broad and name in self.hypernyms(other))
        ]

    def suggest(self, model: str) -> str:
        """A class for a model of this name: the last curated leaf that it mentions, or else its words."""
        words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", model).lower())
        for end in range(len(words), 0, -1):
            for start in range(max(end - 3, 0), end):
                name = self.lookup(" ".join(words[start:end]))
                # In "orange stapler", the fruit is a colour.
                if name and self.words[name].leaf and (name != "orange" or end == len(words)):
                    return name
        return " ".join(word for word in words if len(word) > 1)

    def taxonomy(self, classes: set[str], others: set[str]) -> Taxonomy:
        """The entries of the classes that models have, and of the other words that their labels use."""
        parents_only = {parent for name in classes for parent in self.hypernyms(name)} - classes
        return {name: self._entry(name, classes, parents_only) for name in sorted(classes | others)}

    def _entry(self, name: str, classes: set[str], parents_only: set[str]) -> ClassEntry:
        word = self.words[name]
        entry = ClassEntry(
            leaf=name in classes or (word.leaf and name not in parents_only),
            hypernyms=self.hypernyms(name),
            synsets=word.synsets,
            singular=word.singular,
            plural=word.plural,
            synonyms=[synonym for synonym in word.synonyms if synonym not in classes],
        )
        if word.mass:
            entry["mass"] = word.mass
        return entry
