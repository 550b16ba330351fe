"""Classes that the curated taxonomy lacks: WordNet senses, synonyms, and product names with a parent."""

import re
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from typing import Any

from object_db import wordnet
from object_db.database import Row
from object_db.names import plain_word, word_list
from object_db.taxonomy import Vocabulary, Word, curated_words
from object_db.wordnet import Synset
from vqa_core.errors import UserError

_SYNSET = re.compile(r".+\.n\.\d+")
_PAIR = re.compile(r".*(pliers|scissors|tongs|tweezers|shears|glasses|goggles|phones|binoculars|cutters)")
_LEAST_DEPTH = 6  # nearer to WordNet's root, nobody asks about an "artifact" or an "instrumentality"


def define_class(vocabulary: Vocabulary, row: Row) -> str:
    """The word for a row's class, which is added to the vocabulary if it is new."""
    parents = [_parent(vocabulary, parent) for parent in word_list(row.get("parent", ""))]
    name = _class_word(vocabulary, plain_word(row["class"]), has_parent=bool(parents))
    for parent in parents:
        if name == parent or name in vocabulary.hypernyms(parent):
            raise UserError(f"'{name}' cannot have the parent '{parent}', which is itself a kind of {name}.")
    word = vocabulary.words[name]
    singular = row.get("singular", word.singular)
    plural = row.get("plural") or (word.plural if singular == word.singular else _plural(singular))
    parents = list(dict.fromkeys(parents + word.parents))
    vocabulary.words[name] = replace(word, parents=parents, singular=singular, plural=plural)
    return name


def _class_word(vocabulary: Vocabulary, text: str, has_parent: bool) -> str:
    if _SYNSET.fullmatch(text):
        return _from_synset(vocabulary, wordnet.synset_named(text), True, find_parent=not has_parent)
    known = vocabulary.lookup(text)
    if known and (text == known or text not in vocabulary.words[known].synonyms):
        return known
    if has_parent:
        vocabulary.words[text] = _new_word(text, leaf=True)
    elif known:  # a "pen" has the hypernyms of a marker, but keeps its name
        like = vocabulary.words[known]
        vocabulary.words[text] = replace(
            _new_word(text, leaf=True),
            parents=like.parents,
            maybe=like.maybe,
            synsets=like.synsets,
            like=known,
        )
    else:
        return _from_synset(vocabulary, _only_sense(vocabulary, text), True, find_parent=True, wish=text)
    return text


def _parent(vocabulary: Vocabulary, text: str) -> str:
    if _SYNSET.fullmatch(text):
        return _from_synset(vocabulary, wordnet.synset_named(text), False, find_parent=False)
    if name := vocabulary.lookup(text):
        return name
    for nearest in get_close_matches(text, curated_words(), n=1, cutoff=0.9):
        raise UserError(f"the parent '{text}' is not a known word. Did you mean '{nearest}'?")
    vocabulary.words[text] = _new_word(text, leaf=False)
    return text


def _new_word(name: str, leaf: bool) -> Word:
    if _PAIR.fullmatch(name):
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


def _only_sense(vocabulary: Vocabulary, text: str) -> Synset:
    senses = wordnet.senses(text)
    if not senses:
        hint = "".join(f"Did you mean '{word}'? " for word in get_close_matches(text, vocabulary.words, n=1))
        raise UserError(f"WordNet has no noun '{text}'. {hint}If it is a product's name, give it a parent.")
    if len(senses) > 1:
        listed = "".join(f"\n    {sense.name()}: {sense.definition()}" for sense in senses)
        raise UserError(f"'{text}' has several senses. Write one of these as the class:{listed}")
    return senses[0]


def _from_synset(
    vocabulary: Vocabulary, synset: Synset, leaf: bool, find_parent: bool, wish: str = ""
) -> str:
    """`wish` is the lemma that the user wrote, if they wrote one."""
    lemmas = wordnet.lemmas(synset)
    if known := _word_for(vocabulary, synset, lemmas[0]):
        return known
    name = (
        wish if wish in lemmas else next((lemma for lemma in lemmas if lemma not in vocabulary.words), None)
    )
    if name is None:
        raise UserError(
            f"'{lemmas[0]}' has another meaning here than {synset.name()}. Give the class a name of your "
            f"own, such as 'small {lemmas[0]}', and a parent."
        )
    parents, maybe = _curated_above(vocabulary, synset)
    if find_parent and not parents:
        parents = _nearest_hypernyms(vocabulary, synset)
    synonyms = [lemma for lemma in lemmas if lemma != name and not vocabulary.lookup(lemma)]
    word = _new_word(name, leaf)
    vocabulary.words[name] = replace(
        word, parents=parents, maybe=maybe, synsets=[synset.name()], synonyms=synonyms
    )
    return name


def _word_for(vocabulary: Vocabulary, synset: Synset, lemma: str) -> str | None:
    """The word that already has this sense, or one too near it to tell apart, as book.n.01 is book.n.02."""
    for name, word in vocabulary.words.items():
        if word.wordnet_match and not word.like and synset.name() in word.synsets:
            return name
    if lemma in curated_words():
        kind = wordnet.synset_named(curated_words()[lemma].synsets[0]).lexname()
        if synset.lexname() == kind or synset.lexname() not in wordnet.KINDS_OF_OBJECT:
            return lemma
    return None


def _curated_above(vocabulary: Vocabulary, synset: Synset) -> tuple[list[str], list[str]]:
    """Parents and doubts. WordNet is followed up to the first curated words, which know better from there."""
    curated = {sense: name for name, w in curated_words().items() if w.wordnet_match for sense in w.synsets}
    parents, maybe = [], []
    for name in (curated[sense] for sense in wordnet.ancestors(synset, curated) if sense in curated):
        word = vocabulary.words[name]
        # To WordNet a vase is a jar, so a leaf above is only a doubt.
        parents += word.parents if word.leaf else [name]
        maybe += [name, *word.maybe] if word.leaf else []
    return list(dict.fromkeys(parents)), maybe


def _nearest_hypernyms(vocabulary: Vocabulary, synset: Synset) -> list[str]:
    """WordNet's own word, for a class under no curated one. It becomes a doubt of all else that it covers."""
    names = []
    for above in sorted(synset.hypernyms()):
        if above.min_depth() < _LEAST_DEPTH or wordnet.lemmas(above)[0] in curated_words():
            continue
        names.append(name := _from_synset(vocabulary, above, False, find_parent=False))
        for other, word in list(vocabulary.words.items()):
            if any(above.name() in wordnet.ancestors(wordnet.synset_named(sense)) for sense in word.synsets):
                vocabulary.words[other] = replace(word, maybe=[*word.maybe, name])
    return names
