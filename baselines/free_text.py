"""Reading free-text replies with this project's words for classes and colours."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from baselines.reply_rules import ReplyReader
from object_db.colors import COLOR_SYNONYMS, COLORS
from object_db.taxonomy import Vocabulary
from vqa_core.records import Taxonomy


@cache
def _curated_taxonomy() -> Taxonomy:
    vocabulary = Vocabulary()
    leaves = {name for name, word in vocabulary.words.items() if word.leaf}
    return vocabulary.taxonomy(leaves, set(vocabulary.words))


def reader_words(taxonomy: Taxonomy | None, answers: Iterable[str]) -> dict[str, Any]:
    """A ReplyReader's arguments, as plain data. A class that a dataset lacks is read as a wrong answer."""
    return {
        "taxonomies": [_curated_taxonomy(), taxonomy or {}],
        "colors": {color: color for color in COLORS} | COLOR_SYNONYMS,
        "answers": sorted(answers),
    }


class AnswerReader(ReplyReader):
    def __init__(self, taxonomy: Taxonomy | None, answers: Iterable[str]) -> None:
        super().__init__(**reader_words(taxonomy, answers))
