"""The named signals of a batch of texts. docs/quality.md defines each."""

from collections.abc import Collection
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from ..tokens import TokenBatch, TypeColumn
from .characters import classify, count_characters
from .limits import Signals
from .lines import count_lines
from .tally import ratio
from .words import DUPLICATE_ORDERS, JOINED, SPACED, TOP_ORDERS, WordCounts, count_words

MODEL_SIGNALS = ("fluency", "oov_char_share")
_NGRAM_SIGNALS = [
    *(f"top_{n}gram_share" for n in TOP_ORDERS),
    *(f"duplicate_{n}gram_share" for n in DUPLICATE_ORDERS),
]
# Letters in a word: of Chinese or Japanese, and of Thai and the like.
_SYLLABIC_WORD, _UNSPACED_WORD = 2, 5
_MOSTLY_UNSPACED = 0.3
_FEWEST_KEYWORDS = 20  # among fewer, one repeated word would be a large share of the pairs


class SignalReader:
    """Works out the signals of texts in the language that has these stop words."""

    def __init__(self, stop_words: Collection[str]) -> None:
        self._has_stop_words = bool(stop_words)
        self._is_stop = TypeColumn(partial(_are_among, stop_words))

    def read(self, batch: TokenBatch, lm: Any = None) -> Signals:
        """A language model, whose `apply` scores a batch, adds MODEL_SIGNALS."""
        characters = classify(batch.texts)
        size = np.diff(characters.edges)
        chars, lines = count_characters(characters), count_lines(characters)
        words = count_words(batch, characters, self._is_stop.values(batch.types, batch.ids))
        keywords = np.maximum(words.alphabetic - words.stop_words, _FEWEST_KEYWORDS)
        of_tokens = {
            "mean_word_length": ratio(words.word_characters, words.words),
            "alpha_word_share": ratio(words.alphabetic, words.tokens),
            "capitalized_share": ratio(words.capitalized, words.alphabetic),
            "stop_word_share": ratio(words.stop_words, words.alphabetic),
            "keyword_repetition": ratio(words.keyword_pairs, keywords * (keywords - 1) // 2),
            "hash_ratio": ratio(chars.hashes, words.tokens),
            "ellipsis_ratio": ratio(chars.ellipses, words.tokens),
            "line_break_ratio": ratio(lines.breaks, words.tokens),
            **dict(zip(_NGRAM_SIGNALS, ratio(words.ngram_characters, size), strict=True)),
        }
        if not self._has_stop_words:
            of_tokens["stop_word_share"][:] = np.nan
        # A token of an unspaced script is a character, a word or a clause, by the tokenizer.
        is_unspaced = chars.unspaced > _MOSTLY_UNSPACED * chars.letters
        if is_unspaced.any():
            for values in of_tokens.values():
                values[is_unspaced] = np.nan
        other_letters = chars.letters - chars.syllabic
        estimate = chars.syllabic // _SYLLABIC_WORD + other_letters // _UNSPACED_WORD
        return {
            "words": np.where(is_unspaced, estimate, words.words),
            "lines": lines.filled,
            "letter_share": ratio(chars.letters, chars.visible),
            "symbol_share": ratio(chars.symbols, chars.visible),
            "unspaced_share": ratio(chars.unspaced, chars.letters),
            "repeated_share": ratio(chars.repeated_weight, chars.weight),
            "duplicate_line_share": ratio(lines.duplicates, lines.filled),
            "duplicate_line_char_share": ratio(lines.duplicate_characters, size),
            "duplicate_paragraph_share": ratio(lines.duplicate_paragraphs, lines.paragraphs),
            "duplicate_paragraph_char_share": ratio(lines.duplicate_paragraph_characters, size),
            "bullet_line_share": ratio(lines.bullet, lines.lines),
            "ellipsis_line_share": ratio(lines.ellipsis, lines.lines),
            "punctuated_line_share": ratio(lines.stopped, lines.filled),
            "short_line_share": ratio(lines.short, lines.filled),
            "stamped_line_share": ratio(lines.stamped, lines.filled),
            **of_tokens,
            **({} if lm is None else _model_signals(batch, words, lm)),
        }


def as_dicts(signals: Signals) -> list[dict[str, float | None]]:
    """The signals of each text, with None for those that do not apply to it."""
    columns = [np.where(np.isnan(column), None, column).tolist() for column in signals.values()]  # type: ignore[call-overload]
    return [dict(zip(signals, row, strict=True)) for row in zip(*columns, strict=True)]


def _are_among(stop_words: Collection[str], words: list[str]) -> np.ndarray:
    return np.array([word.lower() in stop_words for word in words], bool)


def _model_signals(batch: TokenBatch, words: WordCounts, lm: Any) -> Signals:
    """Over the tokens that have a letter."""
    # Rough sentences serve as well as a splitter's, which would take as long as all else together.
    batch = copy(batch)
    batch.sent_starts = words.sent_starts
    scored = lm.apply(batch)
    tokens = words.roles.nonzero()[0]
    owners = np.arange(len(batch)).repeat(words.alphabetic)
    lengths = batch.types.lengths[batch.ids[tokens]]
    # A word's later pieces, and what is joined to it, stay with it in a jumble too.
    gains = scored.token_gains()
    if lm.model.units.unit == "subword":
        gains = np.where(words.roles == SPACED, scored.first_gains(), gains)
    gains = gains[tokens] * (words.roles[tokens] != JOINED)
    gain, unknown, size = (
        np.bincount(owners, values, len(batch))
        for values in (gains, scored.token_unknown()[tokens] * lengths, lengths)
    )
    return {"fluency": ratio(gain, words.alphabetic), "oov_char_share": ratio(unknown, size)}
