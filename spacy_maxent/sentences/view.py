"""The tokens as the model sees them: inner stops cut out, and markup made invisible."""

from collections.abc import Iterable

import numpy as np

from ..tokens import TokenBatch
from .inner_stops import inner_cuts
from .rules import Rule
from .structure import Outline, find_outline
from .word_classes import INNER_STOP, KIND_BITS, MARKUP, WordClasses


class View:
    """`batch` is a copy of a batch, in which some tokens may be cut into pieces or replaced.

    `hints` (texts) are those of `lay_out`. `original` is true of the pieces that start one of the
    batch's own tokens. It is None if no token was cut.
    """

    def __init__(
        self,
        batch: TokenBatch,
        classes: WordClasses,
        hints: np.ndarray,
        by_lines: bool,
        reads: Iterable[str],
    ) -> None:
        self.batch, self.original, self._classes = batch, None, classes
        self._outlines: dict[int, Outline] = {
            text: find_outline(_text(batch, text), by_lines)
            for text in np.flatnonzero(hints & MARKUP).tolist()
        }
        self._markup = [
            (text, markup)
            for text, found in self._outlines.items()
            for markup in sorted(found.markup)
        ]
        if self._markup or (hints & INNER_STOP).any():
            self._cut(batch, reads)
        # The types of the pieces, before markup is replaced.
        self.ids = self.batch.ids.copy()
        self._hidden: list[tuple[int, int, bool, int]] = []
        if self._markup:
            self._hide()

    def apply_rules(self, probabilities: np.ndarray, rules: np.ndarray) -> None:
        """Overrule the model, in arrays with an item for each piece."""
        is_word = self._classes.traits.values(self.batch.types, self.ids)[self.ids] & KIND_BITS != 0
        words = np.append(np.flatnonzero(is_word), len(is_word))
        for first, end, opens, text_end in reversed(self._hidden):
            rules[first:end] = Rule.MARKUP
            if opens and (word := words[words.searchsorted(end)]) < text_end:
                probabilities[first], rules[first] = probabilities[word], rules[word]
                probabilities[word], rules[word] = 0, Rule.MARKUP
        for text, outline in self._outlines.items():
            first, end = self.batch.bounds[text : text + 2].tolist()
            place = self.batch.offsets[first:end].searchsorted
            if outline.starts:
                offsets, why = zip(*outline.starts, strict=True)
                tokens = words[words.searchsorted(first + place(offsets))]
                inside = tokens < end
                probabilities[tokens[inside]], rules[tokens[inside]] = 1, np.array(why)[inside]
            if outline.whole:
                spans = np.array(outline.whole)
                ranges = first + place(spans[:, :2] + (1, 0))
                for (start, stop), rule in zip(ranges.tolist(), spans[:, 2].tolist(), strict=True):
                    probabilities[start:stop], rules[start:stop] = 0, rule

    def _cut(self, batch: TokenBatch, reads: Iterable[str]) -> None:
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
        self.batch = private_copy(batch, reads)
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
        for text, markup in self._markup:
            first, end = batch.bounds[text : text + 2].tolist()
            span = np.array((markup.start, markup.end), np.int32)
            start, stop = (first + batch.offsets[first:end].searchsorted(span)).tolist()
            if start < stop:
                batch.ids[start:stop], batch.spaces[start : stop - 1] = nothing, 0
                batch.ids[start] = line_break if markup.breaks_line else nothing
                self._hidden.append((start, stop, markup.opens, end))


def private_copy(batch: TokenBatch, reads: Iterable[str]) -> TokenBatch:
    """The tokens and the columns `reads`, in arrays that can be changed."""
    tokens = np.array([batch.ids, batch.offsets, batch.spaces, batch.sent_starts])
    copy = TokenBatch(batch.types, tokens, batch.bounds)
    for name in reads:
        copy.set_column(name, batch.column(name))
    return copy


def _text(batch: TokenBatch, number: int) -> str:
    if "texts" in vars(batch):
        return batch.texts[number]
    # From Docs, making all the texts would take longer than finding their sentences.
    tokens, strings = slice(*batch.bounds[number : number + 2]), batch.types.strings
    pairs = zip(batch.ids[tokens].tolist(), batch.spaces[tokens].tolist(), strict=True)
    return "".join([strings[word] + " " if space else strings[word] for word, space in pairs])
