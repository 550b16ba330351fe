"""How far above chance a text-only model gets on the multiple-choice form.

    python benchmarks/blind_choices.py DATASET

The model learns from train, and sees the question, all the options and their order. It is scored on val
and test. Each half of those questions gets the setting that did best on the other half.
DATASET needs no images.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

from romclevr.ask import Style
from romclevr.ask.items import Item, dataset_items
from vqa_core.dataset import Dataset

STRENGTHS = (0.003, 0.03, 0.3)


def features(item: Item, option: str, *, words: bool) -> Iterator[str]:
    count = len(item.options)
    yield f"place {item.options.index(option)} of {count}"
    yield f"{option} in {item.question['template']}"
    yield f"{option} among {sorted(item.options)}"
    yield from (f"{option} beside {other} of {count}" for other in item.options)
    if words:
        text = re.findall(r"\w+", item.question["question"].lower())
        yield f"{option} among {count}, named {option in text}"
        yield from (f"{option} with {text[i : i + n]}" for n in (1, 2) for i in range(len(text)))


def accuracy(train: list[Item], asked: list[Item]) -> float:
    right = []  # (settings, questions)
    for words in (False, True):
        hasher = FeatureHasher(2**18, input_type="string", alternate_sign=False)
        known, new = (
            hasher.transform(features(item, option, words=words) for item in items for option in item.options)
            for items in (train, asked)
        )
        truth = [option == item.question["answer"] for item in train for option in item.options]
        for strength in STRENGTHS:
            scores = (
                LogisticRegression(C=strength, solver="liblinear").fit(known, truth).decision_function(new)
            )
            by_item = np.split(scores, np.cumsum([len(item.options) for item in asked])[:-1])
            picks = zip(asked, map(np.argmax, by_item), strict=True)
            right.append([item.options[pick] == item.question["answer"] for item, pick in picks])
    first, second = np.array_split(np.array(right), 2, axis=1)
    return (first[second.sum(axis=1).argmax()].sum() + second[first.sum(axis=1).argmax()].sum()) / len(asked)


def main(root: str) -> None:
    train, asked = defaultdict(list), defaultdict(list)
    for split, items in (("train", train), ("val", asked), ("test", asked)):
        for item in dataset_items(Dataset(root), split, Style(choices=True, blind=True)):
            items[item.question["type"]].append(item)
    print("| Type | Questions | Options | Chance % | Text-only % |\n|---|---|---|---|---|")
    rows = {}
    for kind, items in sorted(asked.items()):
        counts = np.array([len(item.options) for item in items])
        rows[kind] = (
            len(items),
            counts.mean(),
            100 * (1 / counts).mean(),
            100 * accuracy(train[kind], items),
        )
    table = np.array(list(rows.values()))
    rows["all"] = (int(table[:, 0].sum()), *np.average(table[:, 1:], axis=0, weights=table[:, 0]))
    for kind, (questions, options, chance, scored) in rows.items():
        print(f"| {kind} | {questions:,} | {options:.1f} | {chance:.1f} | {scored:.1f} |")


if __name__ == "__main__":
    main(sys.argv[1])
