import random
from collections import Counter, defaultdict

from baselines.free_text import AnswerReader
from romclevr.ask import Style
from romclevr.ask.choices import Choices
from romclevr.ask.items import dataset_items

# How often each is in a scene, and how likely it then is to be asked about.
CLASSES = {
    "banana": (1, 9),
    "lemon": (2, 3),
    "pear": (3, 1),
    "apple": (4, 1),
    "mug": (6, 1),
    "can": (3, 2),
    "drill": (2, 4),
}
FRUIT = ("banana", "lemon", "pear", "apple")
MODELS = [{"model": name, "class": name, "hypernyms": ["fruit"] * (name in FRUIT)} for name in CLASSES]


def step(function, inputs=(), words=()):
    return {"function": function, "inputs": list(inputs), "value_inputs": list(words)}


def lopsided_questions(count):
    """Pairs of question and scene, with answers so uneven that careless options would give them away."""
    rng = random.Random(0)
    for number in range(count):
        present = sorted(set(rng.choices(list(CLASSES), [often for often, _ in CLASSES.values()], k=5)))
        fruit_only = number % 2 and any(name in FRUIT for name in present)
        fitting = [name for name in present if name in FRUIT or not fruit_only]
        narrowed = [step("filter_class", [0], ["fruit"])] if fruit_only else []
        question = {
            "question_id": str(number),
            "question": "What fruit is there?" if fruit_only else "What is there?",
            "answer": rng.choices(fitting, [CLASSES[name][1] for name in fitting])[0],
            "type": "query_class",
            "program": [step("scene"), *narrowed, step("query_class", [len(narrowed)])],
        }
        yield question, {"split": "train", "objects": [{"model": name} for name in present]}


def test_a_text_only_model_is_at_chance_even_on_lopsided_answers():
    pairs = list(lopsided_questions(12_000))
    choices = Choices(pairs, AnswerReader(None, ()), {"models": MODELS, "taxonomy": {}})
    rows = [
        (question["question"], choices.options(question, scene), question["answer"])
        for question, scene in pairs
    ]
    train, test = rows[:8_000], rows[8_000:]
    seen = defaultdict(Counter)
    for text, options, answer in train:
        seen[text, frozenset(options)][answer] += 1
    right = sum(
        max(options, key=seen[text, frozenset(options)].__getitem__) == answer
        for text, options, answer in test
    )
    chance = sum(1 / len(options) for _, options, _ in test)
    assert abs(right - chance) / len(test) < 0.025
    assert abs(sum(options[0] == answer for _, options, answer in test) - chance) / len(test) < 0.025
    assert all(set(options) <= set(FRUIT) for text, options, _ in rows if "fruit" in text)
    in_scene = [
        {thing["model"] for thing in scene["objects"]} >= set(row[1])
        for row, (_, scene) in zip(rows, pairs, strict=True)
    ]
    assert sum(in_scene) > len(rows) / 2


def test_a_datasets_options_are_distinct_repeatable_and_hold_the_answer(starter_dataset):
    items = list(dataset_items(starter_dataset, "train", Style(choices=True)))
    blind = dataset_items(starter_dataset, "train", Style(choices=True, blind=True))
    for item, again in zip(items, blind, strict=True):
        assert item.options == again.options
        assert 2 <= len(set(item.options)) == len(item.options) <= 4
        assert item.question["answer"] in item.options
        assert len({option.isdecimal() for option in item.options}) == 1
