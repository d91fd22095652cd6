"""What each bundled model is trained on. No test file and none of the hard cases is read here."""

from collections.abc import Collection
from pathlib import Path

from spacy.language import Language

from spacy_maxent.loglinear import get_trainer
from spacy_maxent.sentences.gold import gold_starts
from spacy_maxent.sentences.model import SentenceModel
from spacy_maxent.sentences.presets import PRESETS
from spacy_maxent.sentences.training import Fitting, Source, train
from spacy_maxent.sentences.word_classes import (
    language_abbreviations,
    learn_word_classes,
)

from .layouts import Layouts, is_punctuated
from .passages import OWN_TEXT, Passage, blank, make_docs, own_passages, read_passages

# Each English set's file, its weight, and how many copies with layout are made of it.
ENGLISH = {
    "web": ("ud/en_ewt-train.conllu.xz", 1.0, 3000),
    "biomedical": ("sbd/en_craft-train.jsonl.xz", 0.7, 500),
    "legal": ("sbd/en_legal.jsonl.xz", 1.0, 300),
    "news": ("sbd/en_ntrex.jsonl.xz", 1.0, 1000),
    "mixed": ("sbd/en_masc.jsonl.xz", 0.5, 1500),
}
# Most of these treebanks come without their train file, and their dev file stands in.
TREEBANKS = {
    "da": "da_ddt-dev",
    "de": "de_gsd-dev",
    "es": "es_gsd-dev",
    "fa": "fa_seraji-dev",
    "fr": "fr_gsd-dev",
    "it": "it_markit-train",
    "ja": "ja_gsd-dev",
    "nl": "nl_alpino-dev",
    "pt": "pt_bosque-train",
    "ru": "ru_gsd-dev",
    "sv": "sv_talbanken-dev",
    "zh": "zh_gsd-dev",
}
# Our own passages are few and dense in hard decisions.
OWN_WEIGHT = 2.0
COPY_WEIGHT = 0.7
L2 = 1.5
# More features gain little, and fewer keep the lookup table in the processor's cache.
MAX_FEATURES = 32_000


def english_model(data: Path, without: Collection[str] = ()) -> SentenceModel:
    nlp = blank("en")
    parts = [_sources(nlp, _own_english(), OWN_WEIGHT, 3000)]
    for name, (file, weight, copies) in ENGLISH.items():
        if name not in without:
            parts.append(_sources(nlp, read_passages(data / file), weight, copies))
    return _train(parts)


def multilingual_model(data: Path, without: Collection[str] = ()) -> SentenceModel:
    parts = [_sources(blank("en"), _own_english(), 1.0, 2000)]
    for lang, treebank in TREEBANKS.items():
        if lang not in without:
            nlp = blank(lang)
            passages = read_passages(data / "ud" / f"{treebank}.conllu.xz", paragraphs=False)
            parts.append(_sources(nlp, _mostly_punctuated(passages), 1.0, 500))
            if (OWN_TEXT / f"{lang}.txt").exists():
                parts.append(_sources(nlp, own_passages(lang), OWN_WEIGHT, 100))
    return _train(parts)


def punctuated_only(passage: Passage) -> Passage:
    return [sentence for sentence in passage if is_punctuated([sentence])]


def _mostly_punctuated(passages: list[Passage]) -> list[Passage]:
    """Treebanks run headings into the text, and a model that expects that splits clean prose."""
    return [
        punctuated_only(passage) if index % 4 else passage for index, passage in enumerate(passages)
    ]


def _own_english() -> list[Passage]:
    names = sorted(file.stem for file in OWN_TEXT.glob("*.txt"))
    kept = [name for name in names if name != "dev" and name not in TREEBANKS]
    return [passage for name in kept for passage in own_passages(name)]


def _sources(nlp: Language, passages: list[Passage], weight: float, copies: int) -> list[Source]:
    """The passages themselves, then their copies with layout."""
    layouts = Layouts(passages, nlp.lang, nlp.Defaults.stop_words)
    abbreviations = language_abbreviations(nlp)
    return [
        Source([(doc, gold_starts(doc)) for doc in make_docs(nlp, texts)], share, abbreviations)
        for texts, share in [(passages, weight), (layouts.copies(copies), COPY_WEIGHT)]
    ]


def _train(parts: list[list[Source]]) -> SentenceModel:
    classes = learn_word_classes((pair for original, _ in parts for pair in original.docs), {})
    sources = [source for part in parts for source in part]
    fitting = Fitting(get_trainer("lbfgs"), L2)
    return train(sources, classes, PRESETS["default"], fitting, MAX_FEATURES)
