"""Classes that the curated taxonomy lacks: WordNet senses, and product names with a parent."""

import re
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

from object_db.database import Row
from object_db.names import plain_word, word_list
from object_db.taxonomy import Vocabulary, Word, curated_words
from vqa_core.errors import UserError, suggest

_SYNSET = re.compile(r".+\.n\.\d+")
_KINDS_OF_OBJECT = ("noun.artifact", "noun.food", "noun.object", "noun.plant", "noun.animal")
_PAIRS = (
    "pliers",
    "tongs",
    "tweezers",
    "shears",
    "glasses",
    "goggles",
    "headphones",
    "binoculars",
    "cutters",
)


def define_class(vocabulary: Vocabulary, row: Row) -> str:
    """The word for a row's class, which is added to the vocabulary if it is new."""
    text = plain_word(row["class"])
    parents = [_parent(vocabulary, parent) for parent in word_list(row.get("parent", ""))]
    if _SYNSET.fullmatch(text):
        name = _from_synset(vocabulary, _synset(text), leaf=True)
    elif text in vocabulary.words or (not parents and vocabulary.lookup(text)):
        name = vocabulary.lookup(text) or text
    elif parents:
        name = text
        vocabulary.words[name] = _new_word(name, leaf=True)
    else:
        name = _from_synset(vocabulary, _only_sense(vocabulary, text), leaf=True, name=text)
    for parent in parents:
        if name == parent or name in vocabulary.hypernyms(parent):
            raise UserError(f"'{name}' cannot have the parent '{parent}', which is itself a kind of {name}.")
    vocabulary.add_parents(name, parents)
    word = vocabulary.words[name]
    singular = row.get("singular", word.singular)
    plural = row.get("plural") or (word.plural if singular == word.singular else _plural(singular))
    vocabulary.words[name] = replace(word, singular=singular, plural=plural)
    return name


def _parent(vocabulary: Vocabulary, text: str) -> str:
    if _SYNSET.fullmatch(text):
        return _from_synset(vocabulary, _synset(text), leaf=False)
    if name := vocabulary.lookup(text):
        return name
    vocabulary.words[text] = _new_word(text, leaf=False)
    return text


def _new_word(name: str, leaf: bool) -> Word:
    if name.endswith(_PAIRS):
        return Word(leaf, f"pair of {name}", f"pairs of {name}")
    return Word(leaf, name, _plural(name))


def _plural(singular: str) -> str:
    """Of the head noun: "bars of soap"."""
    head, of, rest = singular.partition(" of ")
    return _inflect().plural_noun(head) + of + rest


@cache
def _inflect() -> Any:
    import inflect

    return inflect.engine()


def _from_synset(vocabulary: Vocabulary, synset: Any, leaf: bool, name: str | None = None) -> str:
    """Of WordNet's hypernyms, only curated words are kept: nobody asks about an "instrumentality"."""
    words = {**vocabulary.words, **curated_words()}
    by_synset = {sense: key for key, word in words.items() if word.wordnet_match for sense in word.synsets}
    if known := by_synset.get(synset.name()):
        return known
    lemmas = [plain_word(lemma) for lemma in synset.lemma_names()]
    name = name or next((lemma for lemma in lemmas if lemma not in vocabulary.words), None)
    if name is None:
        raise UserError(
            f"'{lemmas[0]}' already has another meaning than {synset.name()}. Write a name of your own as the "
            f"class, such as 'small {lemmas[0]}', and {synset.name()} or a wider word as its parent."
        )
    with warnings.catch_warnings(action="ignore"):  # nltk reports a hypernym that it reaches by two paths
        above = [sense.name() for sense in synset.closure(lambda sense: sense.hypernyms())]
    parents = list(dict.fromkeys(by_synset[sense] for sense in above if sense in by_synset))
    parents = [parent for parent in parents if parent in curated_words()]
    # What the curated taxonomy only half believes of a parent, WordNet does not settle: cookware is no utensil.
    doubted = {doubt for parent in parents[:1] for doubt in vocabulary.doubts(parent)}
    vocabulary.words[name] = replace(
        _new_word(name, leaf),
        parents=[parent for parent in parents if parent not in doubted],
        synsets=[synset.name()],
        synonyms=[lemma for lemma in lemmas if lemma != name and not vocabulary.lookup(lemma)],
    )
    return name


def _synset(text: str) -> Any:
    from nltk.corpus.reader.wordnet import WordNetError

    try:
        return _wordnet().synset(text.replace(" ", "_"))
    except (WordNetError, ValueError, IndexError) as error:
        word = text.rsplit(".", 2)[0]
        raise UserError(
            f"WordNet has no synset '{text}'. Write '{word}' to see that word's senses."
        ) from error


def _only_sense(vocabulary: Vocabulary, text: str) -> Any:
    senses = _wordnet().synsets(text.replace(" ", "_"), "n")
    objects = [sense for sense in senses if sense.lexname() in _KINDS_OF_OBJECT] or senses
    if not objects:
        nearest = suggest(text, vocabulary.words)
        hint = f"{nearest} " if nearest.endswith("?") else ""
        raise UserError(f"WordNet has no noun '{text}'. {hint}If it is a product's name, give it a parent.")
    if len(objects) > 1:
        listed = "".join(f"\n    {sense.name()}: {sense.definition()}" for sense in objects)
        raise UserError(f"'{text}' has several senses. Write one of these as the class:{listed}")
    return objects[0]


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
