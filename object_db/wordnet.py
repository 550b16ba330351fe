"""The few questions that new classes put to WordNet. Nothing else in the package needs it installed."""

from collections.abc import Container
from functools import cache
from typing import Any

from object_db.names import plain_word
from vqa_core.errors import UserError

Synset = Any  # nltk has no type annotations

KINDS_OF_OBJECT = ("noun.artifact", "noun.food", "noun.object", "noun.plant", "noun.animal")
_MISLEADING = ("wheeled_vehicle.n.01",)  # above this, a car is a container


def synset_named(name: str) -> Synset:
    from nltk.corpus.reader.wordnet import WordNetError

    try:
        return _wordnet().synset(name.replace(" ", "_"))
    except (WordNetError, ValueError, IndexError) as error:
        word = name.rsplit(".", 2)[0]
        raise UserError(f"WordNet has no synset '{name}'. Write '{word}' to see its senses.") from error


def senses(word: str) -> list[Synset]:
    """The word's senses as a noun: those that are things, if it has any."""
    nouns = _wordnet().synsets(word.replace(" ", "_"), "n")
    return [sense for sense in nouns if sense.lexname() in KINDS_OF_OBJECT] or nouns


def lemmas(synset: Synset) -> list[str]:
    return [plain_word(lemma) for lemma in synset.lemma_names()]


def ancestors(synset: Synset, stop_at: Container[str] = ()) -> list[str]:
    """The names of the synsets above, nearest first, going no higher than those in `stop_at`."""
    found = [synset]
    for sense in found:  # grows as it goes
        if sense.name() not in stop_at and sense.name() not in _MISLEADING:
            found += [above for above in sorted(sense.hypernyms()) if above not in found]
    return [sense.name() for sense in found[1:]]


@cache
def _wordnet() -> Any:
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        raise UserError(
            "a new class needs WordNet, which is not installed. Run `python -m nltk.downloader wordnet`, "
            "or give the class a parent."
        ) from error
    return wordnet
