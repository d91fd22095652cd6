"""Deciding which texts to keep, with any pipeline (docs/quality.md)."""

import random
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language

from ..quality.junk_lines import DroppedLine, drop_junk_lines
from ..quality.limits import Signals, first_broken, learn_limits, limits_in_force, line_limits
from ..quality.signals import MODEL_SIGNALS, SignalReader
from ..settings import check_bool
from ..tokens import reader_of
from ..tokens.reader import in_groups
from .quality import columns_for, language_model

_TRUSTED_CHARACTERS, _LONGEST_TRUSTED = 1_000_000, 20_000


class Verdict(NamedTuple):
    reject_reason: str | None  # the first limit that the text breaks, or None if it is kept
    text: str  # less its dropped lines, if it is kept
    dropped_lines: list[DroppedLine]


class Cleaner:
    """Tells good text from junk, by limits on the signals of `text_quality`.

    Parameters:
        nlp: any pipeline. It gives the tokenizer, the stop words and perhaps a language model.
        limits: changes to the limits, such as {"min_words": 50}. None turns one off.
        drop_lines: whether to remove junk lines from a text before it is judged.
        lm: the name of the `ngram_lm` to use, where the pipeline has several.
    """

    def __init__(
        self,
        nlp: Language,
        *,
        limits: Mapping[str, float | None] | None = None,
        drop_lines: bool = False,
        lm: str | None = None,
    ) -> None:
        self._nlp, self._lm = nlp, language_model(nlp, lm, nlp.pipe_names)
        self._drop_lines = check_bool("drop_lines", drop_lines)
        self._reader = SignalReader(nlp.Defaults.stop_words)
        names = [*_signals(nlp, self._reader, None, [""]), *MODEL_SIGNALS, "dropped_share"]
        learned = {} if self._lm is None else self._lm.limits
        self._limits = limits_in_force(nlp.lang, learned, limits or {}, names)
        if not drop_lines:
            self._limits.pop("max_dropped_share", None)
        of_model = [name for name in self._limits if name[4:] in MODEL_SIGNALS]
        if of_model and self._lm is None:
            raise ValueError(f"`{of_model[0]}` needs a pipeline with a language model. Train one.")
        if not of_model:
            self._lm = None

    @property
    def limits(self) -> dict[str, float]:
        """The limits that are on, in the order in which they are tried."""
        return {name: limit.value for name, limit in self._limits.items()}

    def predict(self, texts: Iterable[Any]) -> list[Verdict]:
        """A verdict for each of `texts`: any iterable of strings, Docs or Spans."""
        return [verdict for group in in_groups(texts) for verdict in self._verdicts(group)]

    def _verdicts(self, group: list[Any]) -> list[Verdict]:
        texts = [text if isinstance(text, str) else text.text for text in group]
        reasons = first_broken(self._limits, self._signals(group))
        verdicts = [Verdict(reason, text, []) for reason, text in zip(reasons, texts, strict=True)]
        if not self._drop_lines:
            return verdicts
        pages = drop_junk_lines(texts, self._judge_lines)
        if changed := [i for i, (_, dropped) in enumerate(pages) if dropped]:
            signals = self._signals([pages[i][0] for i in changed])
            kept_shares = [len(pages[i][0]) / len(texts[i]) for i in changed]
            signals["dropped_share"] = 1 - np.array(kept_shares)
            for i, reason in zip(changed, first_broken(self._limits, signals), strict=True):
                # What is wrong with the whole says more than what is wrong with its remains.
                rejected = Verdict(reasons[i] or reason, texts[i], [])
                verdicts[i] = rejected if reason else Verdict(None, *pages[i])
        return verdicts

    def _judge_lines(self, lines: list[str]) -> list[str | None]:
        limits, found = line_limits(self._limits), map(self._signals, in_groups(lines))
        return [reason for signals in found for reason in first_broken(limits, signals)]

    def _signals(self, texts: list[Any]) -> Signals:
        return _signals(self._nlp, self._reader, self._lm, texts)


def _signals(nlp: Language, reader: SignalReader, lm: Any, texts: list[Any]) -> Signals:
    return reader.read((lm if columns_for(lm) else reader_of(nlp)).read(texts), lm)


def fit_limits(lm: Any, texts: Iterable[Any]) -> dict[str, float]:
    """Work out limits from trusted text, and keep them with the model for `Cleaner` to use.

    Parameters:
        lm: a fitted `ngram_lm` component.
        texts: strings, Docs or Spans that the model was not trained on. Only a million characters
            are read, and at most 20,000 of any one text.

    Returns the limits by name, or none if the texts have under 300 words in all.
    """
    sample: list[str] = []
    size = 0
    for group in in_groups(texts, 1):
        text = group[0] if isinstance(group[0], str) else group[0].text
        sample.append(text[:_LONGEST_TRUSTED])
        if (size := size + len(sample[-1])) >= _TRUSTED_CHARACTERS:
            break
    reader, rng = SignalReader(lm.nlp.Defaults.stop_words), random.Random(0)
    signals = partial(_signals, lm.nlp, reader, lm)
    sample = sample or [""]
    trusted = signals(sample)
    # Word lengths apply only to a script that has spaces.
    gaps = np.where(np.isnan(trusted["mean_word_length"]), "", " ").tolist()
    shuffled = [_shuffled(text, gap, rng) for text, gap in zip(sample, gaps, strict=True)]
    lm.limits = learn_limits(trusted, signals(shuffled))
    return dict(lm.limits)


def _shuffled(text: str, gap: str, rng: random.Random) -> str:
    pieces: Sequence[str] = text.split() if gap else text
    return gap.join(rng.sample(pieces, len(pieces)))
