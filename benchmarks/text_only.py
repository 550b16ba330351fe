"""Trains three kinds of text-only model on a dataset's train split, and scores them on val and test.

    python benchmarks/text_only.py DATASET...

The models are word n-grams (at three strengths), boosted trees on the program's slots, and a GRU, which
needs torch. Each is told the question's type. The GRU is reported at its best epoch on the scored questions
themselves, and the last line takes the best model for each type, so both err towards finding a leak.
"""

import argparse
import re
from collections import Counter

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.preprocessing import OrdinalEncoder

from question_gen.audit.sample import read_items
from question_gen.audit.text_only import accuracy, guess_from_ngrams, most_common_answers
from vqa_core.dataset import Dataset

GRU_EPOCHS = 6


def program_slots(question):
    """The words of a program, by their function and their place counted from the answer."""
    slots, anchors = {"template": question["template"]}, 0
    for step in reversed(question["program"]):
        anchors += step["function"] == "scene"
        if step["value_inputs"]:
            relations = sum(name.startswith("relate") for name in slots)
            slots[f"{step['function']} {anchors} {relations}"] = " ".join(step["value_inputs"])
    return slots


def boosted_trees(train, asked):
    guesses = np.full(len(asked), "", object)
    for kind in {question["type"] for question in train}:
        examples = [question for question in train if question["type"] == kind]
        rows = [row for row, question in enumerate(asked) if question["type"] == kind]
        slots = [program_slots(question) for question in (*examples, *(asked[row] for row in rows))]
        names = sorted({name for each in slots for name in each})
        table = OrdinalEncoder(max_categories=250).fit_transform(
            [[each.get(n, "") for n in names] for each in slots]
        )
        model = HistGradientBoostingClassifier(
            max_iter=30, learning_rate=0.1, max_leaf_nodes=15, l2_regularization=3,
            categorical_features=[True] * len(names), early_stopping=False, random_state=0,
        )  # fmt: skip
        model.fit(table[: len(examples)], [question["answer"] for question in examples])
        guesses[rows] = model.predict(table[len(examples) :])
    return list(guesses)


def gru(train, asked):
    """The guesses after each epoch."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    tokens = [[item.type, *re.findall(r"[\w'-]+|[.,]", item.text.lower())] for item in (*train, *asked)]
    words = {word: index for index, word in enumerate(Counter(word for each in tokens for word in each))}
    answers = sorted({item.answer for item in train})
    targets = torch.tensor([answers.index(item.answer) for item in train])
    embed, reader, head = (
        nn.Embedding(len(words), 48),
        nn.GRU(48, 96, batch_first=True),
        nn.Linear(192, len(answers)),
    )
    optimiser = torch.optim.AdamW(nn.ModuleList([embed, reader, head]).parameters(), lr=3e-3)

    def batches(rows):
        """Of questions of one length, which need no padding."""
        by_length = {}
        for row in rows:
            by_length.setdefault(len(tokens[row]), []).append(row)
        return [
            group[start : start + 128] for group in by_length.values() for start in range(0, len(group), 128)
        ]

    def scores(rows):
        states, _ = reader(embed(torch.tensor([[words[word] for word in tokens[row]] for row in rows])))
        return head(torch.cat([states[:, -1], states.amax(dim=1)], dim=1))

    for _ in range(GRU_EPOCHS):
        shuffled = batches(torch.randperm(len(train)).tolist())
        for index in torch.randperm(len(shuffled)).tolist():
            optimiser.zero_grad()
            nn.functional.cross_entropy(scores(shuffled[index]), targets[shuffled[index]]).backward()
            optimiser.step()
        optimiser.param_groups[0]["lr"] *= 0.7
        guesses = {}
        with torch.no_grad():
            for rows in batches(range(len(train), len(tokens))):
                guesses.update(zip(rows, scores(rows).argmax(dim=1).tolist(), strict=True))
        yield [answers[guesses[row]] for row in sorted(guesses)]


def report(dataset, models):
    train, val, test = (read_items(dataset, split, 10**6)[0] for split in ("train", "val", "test"))
    asked, common = val + test, most_common_answers(train)
    kinds = sorted(common)
    floor = accuracy(asked, [common[item.type] for item in asked])
    print(f"{dataset.root}: {len(train):,} questions to train on, {len(asked):,} scored")
    print(f"{'':22}{'overall':>9}{'lead':>7}", *(f"{kind:>12}" for kind in kinds))
    found = []

    def show(name, scores):
        found.append(scores)
        lead = 100 * (scores["overall"] - floor["overall"])
        by_type = (f"{scores['by_type'][kind]:12.1%}" for kind in kinds)
        print(f"{name:22}{scores['overall']:9.1%}{lead:+7.1f}", *by_type, flush=True)

    show("most common answer", floor)
    for strength in (0.03, 0.1, 1) if "ngrams" in models else ():
        show(f"n-grams, C = {strength}", accuracy(asked, guess_from_ngrams(train, asked, strength)))
    if "trees" in models:
        scored = [*dataset.questions("val"), *dataset.questions("test")]
        show("boosted trees", accuracy(asked, boosted_trees(list(dataset.questions("train")), scored)))
    if "gru" in models:
        show(
            "GRU",
            max((accuracy(asked, guesses) for guesses in gru(train, asked)), key=lambda s: s["overall"]),
        )
    best = {kind: max(scores["by_type"][kind] for scores in found) for kind in kinds}
    show("best for each type", {"overall": np.mean([best[item.type] for item in asked]), "by_type": best})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("datasets", nargs="+", type=Dataset)
    parser.add_argument(
        "--models", nargs="+", choices=["ngrams", "trees", "gru"], default=["ngrams", "trees", "gru"]
    )
    arguments = parser.parse_args()
    for each in arguments.datasets:
        report(each, arguments.models)
