"""Choose a preposition from its context, as a translation system chooses among renderings.

    python examples/prepositions.py en_ewt-ud-train.conllu en_ewt-ud-test.conllu

The files are from https://github.com/UniversalDependencies/UD_English-EWT. Only the words are
features; the treebank's tags just say which words are prepositions.
"""

import sys
from collections import Counter
from pathlib import Path
from statistics import mean

import spacy

from spacy_maxent.formats import read_docs
from spacy_maxent.loglinear import MaxentModel

PREPOSITIONS = ["of", "in", "to", "for", "on", "with", "at", "from", "by", "about"]


def features(context: list[str], preposition: str) -> list[str]:
    return [f"{clue} & {preposition}" for clue in context]


def clues(before: list[str], after: list[str]) -> list[str]:
    """From the three words on either side of the gap."""
    return [
        "any",
        *(
            f"word[{offset}]={word}"
            for offset, word in zip((-2, -1, 1, 2), before[1:] + after[:2], strict=True)
        ),
        *(f"before={word}" for word in before),
        *(f"after={word}" for word in after),
        f"words[-2,-1]={before[1]} {before[2]}",
        f"words[-1,1]={before[2]} {after[0]}",
        f"words[1,2]={after[0]} {after[1]}",
        f"suffix[-1]={before[2][-3:]}",
        f"suffix[1]={after[0][-3:]}",
    ]


def read(path: Path) -> list[tuple[list[str], list[str], str]]:
    examples = []
    for doc in read_docs(spacy.blank("en"), path, gold_tokens=True):
        for sentence in doc.sents:
            words = ["<edge>"] * 3 + [token.lower_ for token in sentence] + ["<edge>"] * 3
            for at, token in enumerate(sentence, 3):
                if token.pos_ == "ADP" and token.lower_ in PREPOSITIONS:
                    context = clues(words[at - 3 : at], words[at + 1 : at + 4])
                    examples.append((context, PREPOSITIONS, token.lower_))
    return examples


def evaluate(train_path: Path, test_path: Path) -> tuple[MaxentModel, dict[str, float]]:
    """The model, and its accuracy in per cent."""
    train, test = read(train_path), read(test_path)
    model = MaxentModel(features).fit(train)
    [(commonest, _)] = Counter(answer for _, _, answer in train).most_common(1)
    return model, {
        "maximum entropy": 100 * mean(model.predict(x, ys) == answer for x, ys, answer in test),
        "most frequent": 100 * mean(answer == commonest for _, _, answer in test),
    }


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model, scores = evaluate(Path(sys.argv[1]), Path(sys.argv[2]))
    gap = clues(["i", "am", "interested"], ["the", "new", "job"])
    best, probability = model.rank(gap, PREPOSITIONS)[0]
    bits = model.entropy(gap, PREPOSITIONS)
    print(f"I am interested [{best}] the new job: p = {probability:.2f}, entropy {bits:.2f} bits")
    for name, value in scores.items():
        print(f"Accuracy {value:.1f}%  {name}")
