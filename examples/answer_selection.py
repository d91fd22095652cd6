"""Rank the sentences that might answer a question, on TREC QA (Wang, Smith and Mitamura, 2007).

    python examples/answer_selection.py trecqa-train.csv trecqa-test.csv

The files have the columns qtext, label and atext, and may be compressed with xz. They are in
data/anssel/wang of https://github.com/brmson/dataset-sts.
"""

import csv
import lzma
import math
import re
import sys
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import mean

from spacy.lang.en.stop_words import STOP_WORDS

from spacy_maxent.loglinear import MaxentModel

QUESTION_WORD = re.compile(
    r"\b(how (many|much|long|old)|what year|who|when|where|why|how|what|which)"
)
MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
KINDS = {
    "number": re.compile(r"<num>|\b(two|three|four|five|six|seven|eight|nine|ten|million)\b"),
    "date": re.compile(rf"\b({MONTHS})\b|\b(in|In|since) <num>"),
    "quote": re.compile("``|''"),
}


@cache
def stems(text: str) -> tuple[str, ...]:
    words = re.findall(r"\w+", text.lower())
    return tuple(word.removesuffix("s")[:5] for word in words if word not in STOP_WORDS)


class Question:
    """A question with its candidates, whose words show what is common and what stands out."""

    def __init__(self, text: str, candidates: list[str], rarity: dict[str, float]) -> None:
        self.text, self.candidates = text, candidates
        found = QUESTION_WORD.search(text.lower())
        self.word = found.group() if found else "other"
        self.rarity = {stem: rarity[stem] for stem in stems(text)}
        self.counts = Counter(stem for y in candidates for stem in set(stems(y)))
        self.best_overlap = max(map(self.overlap, candidates))

    def overlap(self, sentence: str) -> float:
        shared = sum(rarity for stem, rarity in self.rarity.items() if stem in stems(sentence))
        return shared / (sum(self.rarity.values()) or 1)


def features(question: Question, sentence: str) -> dict[str, float]:
    own, asked = stems(sentence), stems(question.text)
    shared = set(own) & set(asked)
    others = len(question.candidates)
    names = [n for n in re.findall(r"(?<= )[A-Z][a-z]+", sentence) if n not in question.text]
    named = {
        "overlap": 3 * question.overlap(sentence),
        "best overlap": question.overlap(sentence) == question.best_overlap,
        "shared words": len(shared),
        "shared words that others lack": sum(1 - question.counts[stem] / others for stem in shared),
        "shared pairs": len(set(pairwise(own)) & set(pairwise(asked))),
        "length": math.log(1 + len(own)),
    }
    kinds = [kind for kind, pattern in KINDS.items() if pattern.search(sentence)]
    if names:
        kinds.append("name")
    if any(f" in {name}" in sentence or f" at {name}" in sentence for name in names):
        kinds.append("place")
    return named | {f"{question.word} & {kind}": 1 for kind in kinds}


def read(path: Path) -> dict[str, dict[str, bool]]:
    """For each question, whether each candidate is right."""
    questions: dict[str, dict[str, bool]] = defaultdict(dict)
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            questions[row["qtext"]][row["atext"]] = row["label"] == "1"
    return questions


def examples(questions: dict[str, dict[str, bool]], rarity: dict[str, float]) -> list[tuple]:
    """The questions with both a right and a wrong candidate, as `fit` takes them."""
    # Wrong ones first, so that a tie counts against the model.
    return [
        (
            question := Question(text, sorted(labels, key=labels.get), rarity),
            question.candidates,
            right,
        )
        for text, labels in questions.items()
        if 0 < len(right := {y for y in labels if labels[y]}) < len(labels)
    ]


def evaluate(train_path: Path, test_path: Path) -> tuple[MaxentModel, dict[str, float]]:
    """The model, and the mean reciprocal rank of the first right answer."""
    train = read(train_path)
    sentences = [sentence for labels in train.values() for sentence in labels]
    counts = Counter(stem for sentence in sentences for stem in set(stems(sentence)))
    rarity = defaultdict(lambda: math.log(len(sentences)))
    rarity.update({stem: math.log(len(sentences) / (1 + count)) for stem, count in counts.items()})
    model = MaxentModel(features).fit(examples(train, rarity))
    test = examples(read(test_path), rarity)

    def score(ranker: MaxentModel) -> float:
        return mean(
            1 / next(place for place, (y, _) in enumerate(ranker.rank(x, ys), 1) if y in right)
            for x, ys, right in test
        )

    baseline = MaxentModel(features, weights={"overlap": 1})
    return model, {"maximum entropy": score(model), "word overlap": score(baseline)}


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model, scores = evaluate(Path(sys.argv[1]), Path(sys.argv[2]))
    for name, weight in Counter(model.weights).most_common(10):
        print(f"{weight:+.2f}  {name}")
    for name, value in scores.items():
        print(f"MRR {value:.3f}  {name}")
