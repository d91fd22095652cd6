"""Cleaning with the default limits, against datatrove's Gopher filters with a KenLM cut-off."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import kenlm
import numpy as np
import spacy
from datatrove.data import Document
from datatrove.pipeline.filters import GopherQualityFilter, GopherRepetitionFilter
from datatrove.utils.text import split_into_words

from spacy_maxent.pipeline.cleaning import Cleaner, fit_limits

from .crawl import junk, prose
from .harness import OURS, Row, timed

PEER, TUNED_PEER, NO_MODEL = "Gopher + KenLM", "the same, tuned", "ours, no model"
# The tokenizers of Japanese and Thai need other packages, so their models count characters.
LANGUAGES = {"de": "de", "fi": "fi", "ru": "ru", "ar": "ar", "hi": "hi", "zh": "zh"}
LANGUAGES |= {"ja": "xx", "th": "xx"}


def trained(texts: list[str], lang: str = "en", **config: Any) -> Any:
    """What `train lm` makes: a sentencizer, a 5-gram, and limits from a held-out tenth."""
    nlp = spacy.blank(lang)
    nlp.add_pipe("maxent_sentencizer")
    lm = nlp.add_pipe("ngram_lm", config=config)
    lm.fit(text for i, text in enumerate(texts) if i % 10)
    fit_limits(lm, texts[::10])
    return nlp


def material(split: str, count: int) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    good = {source: prose.passages(source, split, 2 * count) for source in prose.SOURCES}
    return good, {kind: junk.texts(kind, split, count) for kind in junk.KINDS}


class Peer:
    """KenLM queries our model's ARPA file, which holds the probabilities that lmplz gives."""

    def __init__(self, nlp: Any, held_out: list[str]) -> None:
        config = kenlm.Config()
        config.show_progress = False
        with tempfile.TemporaryDirectory() as folder:
            nlp.get_pipe("ngram_lm").to_arpa(path := Path(folder) / "model.arpa")
            self._model = kenlm.Model(str(path), config)
        self._filters = GopherRepetitionFilter(), GopherQualityFilter()
        # Gopher's two limits that good short or technical text breaks most, set as ours are.
        self._relaxed = GopherQualityFilter(min_doc_words=10, max_non_alpha_words_ratio=0.6)
        self.cut_off = np.percentile([self._perplexity(text) for text in held_out], 95)

    def keeps(self, text: str) -> bool:
        passes = all(step.filter(Document(text, "")) is True for step in self._filters)
        return passes and self._perplexity(text) <= self.cut_off

    def relaxed_perplexity(self, text: str) -> float:
        """Infinite for a text that the relaxed filters reject."""
        steps = self._filters[0], self._relaxed
        passes = all(step.filter(Document(text, "")) is True for step in steps)
        return self._perplexity(text) if passes else math.inf

    def _perplexity(self, text: str) -> float:
        sentences: list[list[str]] = [[]]
        for word in split_into_words(text):
            sentences[-1].append(word)
            if word in (".", "!", "?"):
                sentences.append([])
        lines = [" ".join(words) for words in sentences if words]
        predictions = sum(map(len, sentences)) + len(lines)
        return 10 ** (-sum(map(self._model.score, lines)) / predictions)


def run(size: str) -> Iterator[Row]:
    count, limit = (5, 100) if size == "smoke" else (150, None)
    good, bad = material("test", count)
    for source in ("news", "novels"):
        trusted = prose.trusted(source)[:limit]
        nlp = trained(trusted)
        peer = Peer(nlp, trusted[::10]) if source == "news" else None
        if peer:
            yield from _speed(nlp, peer, bad, count)
        yield from _kept(nlp, peer, source, good, bad)
    yield from _dropped_lines(nlp, good)
    yield from _languages(count)


def _speed(nlp: Any, peer: Peer, bad: dict, count: int) -> Iterator[Row]:
    """After a warm-up on other text, on text that neither system has met."""
    cleaner = Cleaner(nlp)
    warm_up = list(chain(*(texts for part in material("dev", 5) for texts in part.values())))
    cleaner.predict(warm_up)
    list(map(peer.keeps, warm_up))
    # Distinct documents, as overlapping passages would flatter a table of words seen before.
    sources = "news", "newswire", "mixed genres"
    cases = {
        "prose": [text for source in sources for text in prose.documents(source, "test")[:count]],
        "newsgroup posts": prose.texts_of("textcat/20news-test", 4 * count),
        "junk": [text for texts in bad.values() for text in texts[: count // 10 + 1]],
    }
    for case, texts in cases.items():
        megabytes = sum(len(text.encode()) for text in texts) / 1e6
        ours = timed(lambda texts=texts: cleaner.predict(texts))[1]
        theirs = timed(lambda texts=texts: list(map(peer.keeps, texts)))[1]
        values = {OURS: ours / megabytes, PEER: theirs / megabytes}
        yield Row("Cleaning on one core, s per MB", case, values, 3, is_cost=True)


def _share_kept(cleaner: Cleaner, texts: list[str]) -> float:
    return 100 * np.mean([not verdict.reject_reason for verdict in cleaner.predict(texts)])


def _kept(nlp: Any, peer: Peer | None, source: str, good: dict, bad: dict) -> Iterator[Row]:
    cleaners = {OURS: Cleaner(nlp)} | ({NO_MODEL: Cleaner(spacy.blank("en"))} if peer else {})
    shares = {
        case: {name: _share_kept(cleaner, texts) for name, cleaner in cleaners.items()}
        for case, texts in (good | bad).items()
    }
    if peer:
        scores = {
            case: np.array([peer.relaxed_perplexity(text) for text in texts])
            for case, texts in (good | bad).items()
        }
        # The cut-off that does best on this very material, which no user could know.
        of_good, of_bad = (np.concatenate([scores[case] for case in part]) for part in (good, bad))
        candidates = of_good[np.isfinite(of_good)]
        best = max(candidates, key=lambda cut: np.mean(of_good <= cut) - np.mean(of_bad <= cut))
        for case, texts in (good | bad).items():
            # What the relaxed filters or the cut-off reject needs no second look.
            hopeful = [t for t, s in zip(texts, scores[case], strict=True) if s <= peer.cut_off]
            shares[case][PEER] = 100 * sum(map(peer.keeps, hopeful)) / len(texts)
            shares[case][TUNED_PEER] = 100 * np.mean(scores[case] <= best)
    for case, values in shares.items():
        yield Row(
            f"{'Good prose' if case in good else 'Junk'} kept, trusting {source}, %", case, values
        )


def _dropped_lines(nlp: Any, good: dict) -> Iterator[Row]:
    cleaner = Cleaner(nlp, drop_lines=True)
    for source, texts in good.items():
        make = junk.Maker(source, "test")
        pages = [junk.framed(text, make) for text in texts if len(text) > 600]
        verdicts = cleaner.predict(page for page, _ in pages)
        kept = junk_lines = missed = good_characters = lost = 0
        for (page, added), verdict in zip(pages, verdicts, strict=True):
            if not verdict.reject_reason:
                dropped = Counter(line["text"] for line in verdict.dropped_lines)
                kept += 1
                junk_lines += len(added)
                missed += (Counter(added) - dropped).total()
                good_characters += len(page) - sum(map(len, added))
                lost += sum(map(len, (dropped - Counter(added)).elements()))
        values = {
            "pages kept": 100 * kept / len(pages),
            "junk lines dropped": 100 * (1 - missed / junk_lines),
            "good text lost": 100 * lost / good_characters,
        }
        yield Row("Dropping lines, trusting novels, %", source, values, 2)


def _languages(count: int) -> Iterator[Row]:
    """Trusting 61 news articles in each language, and tested on the other 62."""
    for language, lang in LANGUAGES.items():
        unit = "character" if lang == "xx" else "token"
        cleaner = Cleaner(trained(prose.documents(language, "dev"), lang, unit=unit))
        good = prose.passages(language, "test", count)
        gap, make = "" if language in ("zh", "ja", "th") else " ", junk.Maker(language, "test")
        pieces = [text.split() if gap else list(text) for text in good]
        cases = {
            "good": good,
            "repeated": [gap.join([text[:80]] * make.randint(3, 20)) for text in good],
            "shuffled": [gap.join(make.sample(found, len(found))) for found in pieces],
            "English": prose.passages("newswire", "test", count),
            "code": junk.texts("python code", "test", count),
        }
        values = {case: _share_kept(cleaner, texts) for case, texts in cases.items()}
        yield Row("Kept in other languages, %", language, values)
