"""The tokens as the model sees them: inner stops cut out, and markup made invisible."""

from copy import copy
from typing import Any

import numpy as np

from ..tokens import TokenBatch
from .inner_stops import inner_cuts
from .rules import Rule
from .structure import Outline, find_outline
from .word_classes import FIRST_LABEL, INNER_STOP, KIND_BITS, MARKUP, WordClasses


class View:
    """`batch` is a copy of a batch, in which some tokens may be cut into pieces or replaced.

    `hints` (texts) are those of `lay_out`. `original` is true of the pieces that start one of the
    batch's own tokens. It is None if no token was cut.
    """

    def __init__(
        self, batch: TokenBatch, classes: WordClasses, hints: np.ndarray, by_lines: bool
    ) -> None:
        self.batch, self._classes = batch, classes
        self.original: np.ndarray | None = None
        self._outlines: dict[int, Outline] = {
            text: find_outline(batch.text(text), by_lines, bool(hints[text] & FIRST_LABEL))
            for text in np.flatnonzero(hints & MARKUP).tolist()
        }
        self._markup = [
            (text, markup)
            for text, found in self._outlines.items()
            for markup in sorted(found.markup)
        ]
        if self._markup or (hints & INNER_STOP).any():
            self._cut(batch)
        # The types of the pieces, before markup is replaced.
        self.ids = self.batch.ids
        if self._markup:
            self._hide()

    def apply_rules(self, probabilities: np.ndarray, rules: np.ndarray) -> None:
        """Overrule the model, in arrays with an item for each piece."""
        traits, batch = self._classes.traits.values(self.batch.types, self.ids), self.batch
        for text, outline in self._outlines.items():
            if not (outline.starts or outline.whole or outline.markup):
                continue
            own = slice(*batch.bounds[text : text + 2].tolist())
            words = np.flatnonzero(traits.take(self.ids[own]) & KIND_BITS)
            _apply_outline(outline, batch.offsets[own], words, probabilities[own], rules[own])

    def _cut(self, batch: TokenBatch) -> None:
        strings, traits = batch.types.strings, self._classes.traits.values(batch.types, batch.ids)
        cuts = {
            token: set(inner_cuts(strings[batch.ids[token]]))
            for token in np.flatnonzero(traits[batch.ids] & INNER_STOP).tolist()
        }
        for text, markup in self._markup:
            first, end = batch.bounds[text : text + 2]
            for offset in (markup.start, markup.end):
                token = first + batch.offsets[first:end].searchsorted(np.int32(offset), "right") - 1
                cut, word = offset - batch.offsets[token], strings[batch.ids[token]]
                if 0 < cut < len(word) and not word.isspace():
                    cuts.setdefault(int(token), set()).add(int(cut))
        self.batch = copy(batch)
        if cuts:
            pairs = [(token, cut) for token, own in cuts.items() for cut in own]
            self.batch.split_tokens(*zip(*pairs, strict=True))
            sizes = np.ones(len(batch.ids), np.int64)
            sizes[list(cuts)] += list(map(len, cuts.values()))
            self.original = np.zeros(len(self.batch.ids), bool)
            self.original[sizes.cumsum() - sizes] = True

    def _hide(self) -> None:
        batch = self.batch
        nothing, line_break = batch.types.number(["\u200b", "\n"])
        batch.ids, batch.spaces = batch.ids.copy(), batch.spaces.copy()
        for text, markup in self._markup:
            first, end = batch.bounds[text : text + 2].tolist()
            span = np.array((markup.start, markup.end), np.int32)
            start, stop = (first + batch.offsets[first:end].searchsorted(span)).tolist()
            if start < stop:
                batch.ids[start:stop], batch.spaces[start : stop - 1] = nothing, 0
                batch.ids[start] = line_break if markup.breaks_line else nothing


def _apply_outline(
    outline: Outline,
    offsets: np.ndarray,
    words: np.ndarray,
    probabilities: np.ndarray,
    rules: np.ndarray,
) -> None:
    """For one text. `words` are the numbers of its tokens that are not whitespace."""

    def tokens_at(characters: Any) -> np.ndarray:
        return offsets.searchsorted(np.array(characters, np.int32))

    for markup in sorted(outline.markup, reverse=True):
        first, end = tokens_at(markup[:2]).tolist()
        rules[first:end] = Rule.MARKUP
        if markup.opens and first < end and (after := words.searchsorted(end)) < len(words):
            word = words[after]
            probabilities[first], rules[first] = probabilities[word], rules[word]
            probabilities[word], rules[word] = 0, Rule.MARKUP
    if outline.starts:
        starts, why = np.array(outline.starts).T
        after = words.searchsorted(tokens_at(starts))
        tokens = words[after[inside := after < len(words)]]
        probabilities[tokens], rules[tokens] = 1, why[inside]
    spans = tokens_at([(start + 1, end) for start, end, _ in outline.whole]).tolist()
    for (first, end), (_, _, rule) in zip(spans, outline.whole, strict=True):
        probabilities[first:end], rules[first:end] = 0, rule
