"""Correct OCR errors with a character language model and a model of the scanner's mistakes.

The best reading of a line maximises p(text) * p(what was scanned | text).
Run it from anywhere: python examples/noisy_channel.py
"""

import itertools
import math
import random
import re
from collections.abc import Iterator
from pathlib import Path

import spacy
import srsly

CORPUS = Path(__file__).parent.parent / "corpus"
MISREAD_AS = {"m": "rn", "d": "cl", "l": "1", "o": "0", "w": "vv", "h": "li"}
ERROR_RATE = 0.1
MAX_DOUBTS = 8  # in one line, since every combination is scored


def sentences(split: str) -> list[str]:
    rows = srsly.read_jsonl(CORPUS / f"{split}.jsonl")
    return [row["text"][start:end] for row in rows for start, end in row["sents"]]


def scan(text: str, rng: random.Random) -> str:
    return "".join(MISREAD_AS.get(c, c) if rng.random() < ERROR_RATE else c for c in text)


def readings(scanned: str) -> Iterator[tuple[str, float]]:
    """Each text that could have been scanned like this, with log10 p(scanned | text)."""
    meant = {wrong: right for right, wrong in MISREAD_AS.items()}
    pieces = re.split(f"({'|'.join(meant)})", scanned, maxsplit=MAX_DOUBTS)
    options = [[piece, meant[piece]] if i % 2 else [piece] for i, piece in enumerate(pieces)]
    for choice in itertools.product(*options):
        text = "".join(choice)
        errors = sum(new != old for new, old in zip(choice, pieces, strict=True))
        read_well = sum(c in MISREAD_AS for c in text) - errors
        yield text, errors * math.log10(ERROR_RATE) + read_well * math.log10(1 - ERROR_RATE)


def main(limit: int = 200) -> tuple[int, int]:
    """Print some corrections, and return the number of wrong words before and after."""
    lm = spacy.blank("en").add_pipe("ngram_lm", config={"unit": "character", "order": 6})
    lm.fit_lines(sentences("train"))
    rng, before, after = random.Random(0), 0, 0
    for number, text in enumerate(sentences("dev")[:limit]):
        scanned = scan(text, rng)
        candidates, channel = zip(*readings(scanned), strict=True)
        corrected = lm.rank(candidates, channel)[0][0]
        before += sum(map(str.__ne__, text.split(), scanned.split(), strict=False))
        after += sum(map(str.__ne__, text.split(), corrected.split(), strict=False))
        if number < 3:
            print(f"scanned:   {scanned}\ncorrected: {corrected}\n")
    print(f"Wrong words: {before} before, {after} after.")
    return before, after


if __name__ == "__main__":
    main()
