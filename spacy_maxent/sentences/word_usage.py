"""Learning the word classes of a sentence model from annotated text."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from .abbreviations import Abbreviations
from .gold import GoldBatch
from .kinds import Kind, token_kind
from .word_classes import WordClasses, plain_word

_NOTHING, _STOP, _INNER_DOT = range(3)
# Each key is (a token's text, whether it starts a sentence, what follows it).
type _Seen = Counter[tuple[str, bool, int]]


def learn_word_classes(
    batches: Iterable[GoldBatch], given: Abbreviations | None, min_count: int = 0
) -> WordClasses:
    """Find the abbreviations, and count how the words that occur `min_count` times are used."""
    seen: _Seen = Counter()
    for batch, gold in batches:
        words, bounds = batch.words
        texts = list(map(batch.types.strings.__getitem__, batch.ids[words].tolist()))
        starts, spaces = (gold[words] == 1).tolist(), batch.spaces[words].tolist()
        ends = bounds[1:].repeat(np.diff(bounds)).tolist()
        for i, (text, end) in enumerate(zip(texts, ends, strict=True)):
            following = texts[i + 1] if i + 1 < end else ""
            after = _STOP if following in ("!", "?", "。", ".") else _NOTHING
            has_dot = following == "." and not spaces[i] and i + 2 < end
            if has_dot and not starts[i + 2] and texts[i + 2][0].isalnum():
                after = _INNER_DOT
            seen[text, starts[i], after] += 1
    return WordClasses(_find_abbreviations(seen), _find_usage(seen, min_count), given)


def _find_abbreviations(seen: _Seen) -> dict[str, str]:
    """Words that mostly stand before a dot which ends no sentence."""
    total: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    for (text, _, after), count in seen.items():
        total[text] += count
        inner[text] += count * (after == _INNER_DOT)
    return {
        f"{text}.": "other"
        for text, count in inner.items()
        if count >= 2 and 2 * count > total[text] and token_kind(text) < Kind.SMALL_NUMBER
    }


def _find_usage(seen: _Seen, min_count: int) -> dict[str, tuple[int, ...]]:
    numbers: dict[str, int] = {}
    rows = [numbers.setdefault(plain_word(text), len(numbers)) for text, _, _ in seen]
    counts = np.array(list(seen.values()))

    def tally(flags: Iterable[bool]) -> np.ndarray:
        return np.bincount(rows, counts * np.fromiter(flags, bool), len(numbers))

    def grade(part: np.ndarray, whole: np.ndarray, least: int, cuts: list[float]) -> np.ndarray:
        # Half a count is added, so that only a common word can be graded "never".
        return np.where(whole >= least, 1 + np.digitize((part + 0.5) / (whole + 1), cuts), 0)

    total = tally(True for _ in seen)
    starts = tally(start for _, start, _ in seen)
    capitals = tally(text[0].isupper() and not start for text, start, _ in seen)
    stops = tally(after == _STOP for _, _, after in seen)
    grades = (
        np.column_stack(
            [
                grade(capitals, total - starts, 2, [0.05, 0.3, 0.7]),
                grade(starts, total, 6, [0.02, 0.08, 0.3]),
                grade(stops, total, 6, [0.015, 0.06, 0.2]),
            ]
        )
        * (total >= min_count)[:, None]
    )
    pairs = zip(numbers, grades.tolist(), strict=True)
    return {word: tuple(row) for word, row in pairs if any(row)}
