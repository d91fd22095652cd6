"""What each bundled model is trained on. No test file and none of the hard cases is read here."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path

from spacy.language import Language

from spacy_maxent.loglinear import get_trainer
from spacy_maxent.sentences.abbreviations import Abbreviations
from spacy_maxent.sentences.masking import mask_identifiers
from spacy_maxent.sentences.model import SentenceModel
from spacy_maxent.sentences.presets import PRESETS, SCRIPT_TEMPLATES
from spacy_maxent.sentences.training import GoldCorpus, PenalisedTrainer, public_words, train
from spacy_maxent.sentences.word_usage import learn_word_classes

from .endings import abbreviated_endings, titled_names
from .layouts import Layouts
from .passages import (
    OWN_TEXT,
    Passage,
    blank,
    gold_batch,
    has_stop,
    own_passages,
    read_news,
    read_passages,
    read_treebank,
)

# Each English set's file, its weight, and how many copies with layout are made of it.
ENGLISH = {
    "web": ("ud/en_ewt-train.conllu.xz", 1.3, 3000),
    "biomedical": ("sbd/en_craft-train.jsonl.xz", 1.3, 500),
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
    "th": "th_tud-train",
    "zh": "zh_gsd-dev",
}
# Our own passages are few and dense in hard decisions.
OWN_WEIGHT = 2.0
COPY_WEIGHT = 0.45
# Where many boundaries have no mark, the model is unsure of them, and misses more than it invents.
UNMARKED_WEIGHT = {"web": 2.5, "biomedical": 1.5, "th": 2.0}
# The news is the same text in every language.
NEWS_WEIGHT = 0.6
L2 = 0.8
# More features gain little, and fewer keep the lookup table in the processor's cache.
MAX_FEATURES = {"en": 32_000, "xx": 60_000}


# One data set in one language's tokens, and then its copies with layout, if it has any.
type Texts = list[GoldCorpus]


def news_languages(data: Path) -> list[str]:
    return sorted(file.name.partition(".")[0] for file in (data / "sbd" / "ntrex").glob("*.xz"))


def english_model(data: Path, without: Collection[str] = ()) -> SentenceModel:
    sets = [_own_english_texts(OWN_WEIGHT, 3500), *_cjk_texts(data, "en")]
    sets += [_english_texts(data, name) for name in ENGLISH if name not in without]
    return _train(sets, PRESETS["default"], MAX_FEATURES["en"], 0)


def multilingual_model(data: Path, without: Collection[str] = ()) -> SentenceModel:
    sets = [_own_english_texts(1.0, 2500), *_cjk_texts(data, "xx")]
    for lang in news_languages(data):
        sets += _language_texts(data, lang) if lang not in without else []
    return _train(sets, PRESETS["default"] + SCRIPT_TEMPLATES, MAX_FEATURES["xx"], 5)


def punctuated_only(passage: Passage) -> Passage:
    return list(filter(has_stop, passage))


@cache
def _own_english_texts(weight: float, copies: int) -> Texts:
    return _texts("en", _own_english(), weight, copies, endings=600)


@cache
def _english_texts(data: Path, name: str) -> Texts:
    file, weight, copies = ENGLISH[name]
    endings = 500 if name in ("web", "news", "mixed") else 0
    original, *rest = _texts(
        "en", read_passages(data / file), weight, copies, endings=endings, names=endings
    )
    return [replace(original, unmarked_weight=UNMARKED_WEIGHT.get(name, 1)), *rest]


@cache
def _cjk_texts(data: Path, tokens: str) -> list[Texts]:
    """Chinese and Japanese as the tokenizers of other languages leave them: in whole clauses."""
    passages = own_passages("zh")
    for lang in ("zh", "ja"):
        passages += map(punctuated_only, _treebank(data, lang))
    return [_texts("zh", passages, 0.5, 100, tokens=tokens)]


@cache
def _language_texts(data: Path, lang: str) -> list[Texts]:
    sets = [_texts(lang, read_news(data, lang, "train"), NEWS_WEIGHT, 60, is_complete=False)]
    if lang in TREEBANKS:
        passages = _treebank(data, lang)
        sets.append(
            _texts(lang, passages if lang == "th" else _mostly_punctuated(passages), 1, 400)
        )
    if (OWN_TEXT / f"{lang}.txt").exists():
        sets.append(_texts(lang, own_passages(lang), OWN_WEIGHT, 100))
    if lang == "th":
        sets = [[replace(texts[0], unmarked_weight=UNMARKED_WEIGHT["th"])] for texts in sets]
    return sets


def _treebank(data: Path, lang: str) -> list[Passage]:
    return read_treebank(data, TREEBANKS[lang])


def _mostly_punctuated(passages: list[Passage]) -> list[Passage]:
    """Treebanks run headings into the text, and a model that expects that splits clean prose."""
    return [
        punctuated_only(passage) if index % 4 else passage for index, passage in enumerate(passages)
    ]


def _own_english() -> list[Passage]:
    names = sorted(file.stem for file in OWN_TEXT.glob("*.txt"))
    kept = [name for name in names if name != "dev" and name not in TREEBANKS]
    return [passage for name in kept for passage in own_passages(name)]


@cache
def _pipeline(lang: str) -> tuple[Language, Abbreviations]:
    nlp = blank(lang)
    return nlp, Abbreviations(nlp)


def _texts(
    lang: str,
    passages: list[Passage],
    weight: float,
    copies: int,
    *,
    endings: int = 0,
    names: int = 0,
    tokens: str | None = None,
    is_complete: bool = True,
) -> Texts:
    nlp, abbreviations = _pipeline(tokens or lang)
    layouts = Layouts(passages, lang, nlp.Defaults.stop_words)
    made = [*layouts.copies(copies), *abbreviated_endings(layouts, endings)]
    made += titled_names(layouts, names) if names else []
    corpora = [GoldCorpus(gold_batch(nlp, passages, is_complete), abbreviations, weight)]
    if made:
        corpora.append(GoldCorpus(gold_batch(nlp, made, is_complete), abbreviations, COPY_WEIGHT))
    # Several texts of a public corpus can hold the address of one person.
    kept = {word for word in public_words(corpora[0]) if not re.search("[@_]|://|www", word)}
    return [replace(corpus, gold=mask_identifiers(corpus.gold, kept)) for corpus in corpora]


def _train(sets: list[Texts], templates: list[str], features: int, min_count: int) -> SentenceModel:
    classes = learn_word_classes((texts[0].gold for texts in sets), None, min_count)
    corpora = [corpus for texts in sets for corpus in texts]
    return train(corpora, classes, templates, PenalisedTrainer(get_trainer("lbfgs"), L2), features)
