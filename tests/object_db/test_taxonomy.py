import inflect
import pytest

from object_db.colors import COLORS
from object_db.known_sets import known_sets
from object_db.names import word_list
from object_db.taxonomy import DATA, Vocabulary, curated_words, read_data

WORDS = curated_words()
ENTRIES = {name: entry for kind in read_data(DATA / "taxonomy.yaml").values() for name, entry in kind.items()}


def test_it_is_at_least_as_large_as_the_papers():
    leaves = [name for name, word in WORDS.items() if word.leaf]
    in_use = {hypernym for leaf in leaves for hypernym in Vocabulary().hypernyms(leaf)}
    assert len(leaves) >= 35 and len(in_use) >= 27


def test_links_lead_to_hypernyms_and_doubts_to_words():
    vocabulary = Vocabulary()
    for name, word in WORDS.items():
        assert not any(WORDS[parent].leaf for parent in word.parents), name
        assert set(word.maybe) <= set(vocabulary.doubts(name)), name
        assert all(vocabulary.lookup(synonym) == name for synonym in word.synonyms), name


def test_every_word_and_link_agrees_with_wordnet(wordnet):
    for name, entry in ENTRIES.items():
        synsets = [wordnet.synset(sense) for sense in entry["synsets"]]
        above = {sense.name() for synset in synsets for path in synset.hypernym_paths() for sense in path}
        lemmas = {lemma.lower().replace("_", " ") for synset in synsets for lemma in synset.lemma_names()}
        assert not WORDS[name].wordnet_match or lemmas & {name, *WORDS[name].synonyms}, name
        for parent in entry.get("is", ()):
            assert above & set(WORDS[parent].synsets), f"WordNet does not have {name} under {parent}"
        for parent in entry.get("also", ()):
            assert not (WORDS[parent].wordnet_match and above & set(WORDS[parent].synsets)), (name, parent)


def test_plurals_agree_with_inflect():
    english = inflect.engine()
    for word in WORDS.values():
        head, of, rest = word.singular.lower().partition(" of ")
        assert word.plural.lower() == english.plural_noun(head) + of + rest


def test_doubts_are_inherited_and_bring_their_hypernyms():
    vocabulary = Vocabulary()
    assert vocabulary.hypernyms("lemon") == ["citrus fruit", "fruit", "food"]
    assert "cup" in vocabulary.doubts("mug") and "container" not in vocabulary.doubts("mug")
    assert vocabulary.doubts("box", ["baked good"]) == ["baked good", "food"]
    assert "toy" in vocabulary.doubts("baseball")


@pytest.mark.parametrize("name", known_sets())
def test_shipped_labels_use_known_words(name):
    for row in known_sets()[name].rows.values():
        assert "reason" in row or WORDS[row["class"]].leaf
        assert set(word_list(row.get("unclear_classes", ""))) <= WORDS.keys()
        assert set(word_list(row.get("color", "")) + word_list(row.get("unclear_colors", ""))) <= set(COLORS)
