"""How well the answers can be guessed from the words alone.

The model learns from train and is scored on the other splits. Cross-validation inside one balanced split
would read far below chance, since what one fold has too much of, the others lack.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from question_gen.audit.sample import Item

FEWEST_TO_TRAIN = 400
"""With fewer training questions, a score would be noise."""

_MOST_NGRAMS = 20_000
_WORD = r"[\w'-]+|[.?]"


def most_common_answers(train: Sequence[Item]) -> dict[str, str]:
    """By type."""
    ranked = Counter((item.type, item.answer) for item in train).most_common()
    return dict(pair for pair, _ in reversed(ranked))


def guess_from_ngrams(train: Sequence[Item], asked: Sequence[Item], strength: float = 0.1) -> list[str]:
    """For each type, logistic regression on the question's runs of one to three words."""
    import warnings

    from sklearn.exceptions import ConvergenceWarning
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    common = most_common_answers(train)
    guesses = [common.get(item.type, "") for item in asked]
    for kind in common:
        examples = [item for item in train if item.type == kind]
        rows = [row for row, item in enumerate(asked) if item.type == kind]
        answers = [item.answer for item in examples]
        if not rows or not 1 < len(set(answers)) <= len(answers) / 2:
            continue
        ngrams = CountVectorizer(
            token_pattern=_WORD, ngram_range=(1, 3), max_features=_MOST_NGRAMS, binary=True, dtype=np.float32
        )
        counts = ngrams.fit_transform(item.text for item in examples)
        recurring = np.asarray(counts.sum(axis=0)).ravel() >= min(3, counts.sum(axis=0).max())
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
            model = LogisticRegression(C=strength, max_iter=60).fit(counts[:, recurring], answers)
        for row, guess in zip(
            rows, model.predict(ngrams.transform(asked[row].text for row in rows)[:, recurring]), strict=True
        ):
            guesses[row] = str(guess)
    return guesses


def accuracy(items: Sequence[Item], guesses: Sequence[str]) -> dict[str, Any]:
    """Overall and by type, as shares."""
    asked = Counter(item.type for item in items)
    right = Counter(item.type for item, guess in zip(items, guesses, strict=True) if item.answer == guess)
    return {
        "overall": right.total() / len(items),
        "by_type": {kind: right[kind] / asked[kind] for kind in sorted(asked)},
    }


def text_only_scores(items: dict[str, list[Item]]) -> dict[str, Any]:
    """For val and test, if they have questions and train has enough."""
    train = items["train"]
    scored = {split: items[split] for split in ("val", "test") if items[split]}
    if len(train) < FEWEST_TO_TRAIN or not scored:
        return {}
    guesses = iter(guess_from_ngrams(train, [item for asked in scored.values() for item in asked]))
    common = most_common_answers(train)
    return {
        split: {
            "questions": len(asked),
            "model": accuracy(asked, [next(guesses) for _ in asked]),
            "most_common_answer": accuracy(asked, [common.get(item.type, "") for item in asked]),
        }
        for split, asked in scored.items()
    }
