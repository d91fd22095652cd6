"""Annotated text as lists of sentences, each with the whitespace that follows it."""

import json
import lzma
import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from spacy_maxent.formats import read_records
from spacy_maxent.sentences.gold import GoldBatch, starts_on_words
from spacy_maxent.sentences.inner_stops import inner_cuts
from spacy_maxent.sentences.kinds import FULL_STOPS
from spacy_maxent.splitting import blank_pipeline
from spacy_maxent.tokens import reader_of

Passage = list[str]
OWN_TEXT = Path(__file__).parents[2] / "corpus" / "sentences"
_CLOSERS = r"[\"”’“‘'»«)」』\s\u200b-\u200f]*$"
_STOPS = re.escape(f"{FULL_STOPS}.!?！？؟፧")
_STAND_INS = {"hy": ":", "el": ";", "pa": "|", "am": "፡:"}
# In news that was segmented for translation, a segment can hold two sentences.
_SECOND_SENTENCE = re.compile(
    r"(?:[^\s.\d]{4}\.|[!?؟፧](?=\s)|[^\s.\d]{4}[!?؟]|[।۔։።។။]|[Ա-և]:)[\"”“»)]?\s+(?=[\"“„«]?[^\W\d_])|[。！？](?=\w)"
)


def has_stop(sentence: str, lang: str = "en") -> bool:
    return bool(re.search(f"[{_STOPS}{_STAND_INS.get(lang, '')}]{_CLOSERS}", sentence[-12:]))


def _second_sentences(text: str) -> list[int]:
    matches = _SECOND_SENTENCE.finditer(text)
    return [match.end() for match in matches if not text[match.end()].islower()]


def is_one_sentence(segment: str) -> bool:
    """False where more follows a stop that is unlikely to be an abbreviation's."""
    return not _second_sentences(segment)


def read_news(data: Path, lang: str, part: str) -> list[Passage]:
    """NTREX articles, without the segments that lack a stop. Thai has none, and keeps them all.

    Every fifth article is in the `part` "test", and every tenth in "dev", in all languages alike.
    """
    with lzma.open(data / "sbd" / "ntrex" / f"{lang}.jsonl.xz", "rt", encoding="utf8") as file:
        articles = [json.loads(line)["segments"] for line in file]
    space = "" if lang in ("zh", "ja") else " "
    return [
        [text.strip() + space for text in segments if lang == "th" or has_stop(text, lang)]
        for number, segments in enumerate(articles)
        if part == ("test" if number % 5 == 4 else "dev" if number % 10 == 2 else "train")
    ]


def read_passages(path: Path, **options: Any) -> list[Passage]:
    """From a CoNLL-U or JSONL file."""
    passages = []
    for record in read_records(path, with_labels=False, **options):
        cuts = [0, *(start for start, _ in record.sents[1:]), len(record.text)]
        passages.append([record.text[start:end] for start, end in pairwise(cuts)])
    return passages


def read_treebank(data: Path, name: str) -> list[Passage]:
    """Ten sentences a passage. Thai writes a space between sentences, which its treebank omits."""
    passages = read_passages(data / "ud" / f"{name}.conllu.xz", paragraphs=False)
    if name.startswith("th_"):
        return [[f"{sentence.strip()} " for sentence in passage] for passage in passages]
    return passages


def own_passages(name: str) -> list[Passage]:
    """From corpus/sentences, whose README gives the format."""
    lines = (OWN_TEXT / f"{name}.txt").read_text("utf8").split("\n")
    return [line.replace("\\n", "\n").replace("\\t", "\t").split("¦") for line in lines if line]


def blank(lang: str) -> Language:
    """The same tokens whichever packages are installed. Characters stand in for Japanese."""
    return blank_pipeline({"ja": "zh", "th": "xx", "ko": "xx", "vi": "xx"}.get(lang, lang))


def gold_batch(nlp: Language, passages: Iterable[Passage], is_complete: bool = True) -> GoldBatch:
    """The tokens of the passages, cut at inner stops so that their gaps can be learned too.

    Unless the annotation `is_complete`, what looks like a missing boundary is left unknown.
    """
    passages = [passage for passage in passages if "".join(passage).strip()]
    batch = reader_of(nlp).read(["".join(passage) for passage in passages])
    strings = batch.types.strings
    cuts = {word: inner_cuts(strings[word]) for word in np.unique(batch.ids).tolist()}
    tokens = np.flatnonzero(np.isin(batch.ids, [word for word in cuts if cuts[word]]))
    pairs = [(token, cut) for token in tokens.tolist() for cut in cuts[batch.ids[token]]]
    batch.split_tokens([token for token, _ in pairs], [cut for _, cut in pairs])
    starts = np.full(len(batch.ids), -1)
    for passage, text, (first, end) in zip(
        passages, batch.texts, pairwise(batch.bounds), strict=True
    ):
        offsets, own = batch.offsets[first:end], starts[first:end]
        if not is_complete:
            own[np.isin(offsets, _second_sentences(text))] = 0
        own[np.isin(offsets, [0, *accumulate(map(len, passage))])] = 1
    is_space = batch.types.is_space[batch.ids]
    return GoldBatch(batch, starts_on_words(starts, is_space))
