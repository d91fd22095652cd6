"""Sentences from plain strings, with no pipeline to set up."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import spacy
from spacy.language import Language

from .pipeline.sentencizer import MaxentSentencizer
from .sentences.streaming import stream_sentences
from .tokens import reader_of

_TOKENIZER = {"nlp": {"tokenizer": {"@tokenizers": "spacy_maxent.Tokenizer.v1"}}}
_LANGUAGE_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*", re.IGNORECASE)


def blank_pipeline(lang: str) -> Language:
    """A pipeline with no components for a language code, such as "en" or "pt-BR".

    Where spaCy has no class for the language, or its tokenizer needs a package that is missing,
    the tokens are those of spaCy's multi-language class, `xx`.
    """
    code = _LANGUAGE_CODE.fullmatch(lang) if isinstance(lang, str) else None
    if code is None:
        raise ValueError(
            f"{lang!r} is no language code. Give one such as en or de, or xx for any language."
        )
    try:
        return spacy.blank(code[1].lower(), config=_TOKENIZER)
    except ImportError:
        return spacy.blank("xx", config=_TOKENIZER)


def split(text: str, lang: str = "en", **settings: Any) -> list[str]:
    """The sentences of `text`, without the whitespace around them.

    `lang` is a language code, or "xx" for any language. `settings` are those of
    `maxent_sentencizer`, such as `newlines="always"` or `abbreviations=["Kmdr."]`.
    """
    sentencizer = cached_sentencizer(lang, **settings)
    batch = reader_of(sentencizer.nlp).read([_checked(text)])
    return sentencizer.answers(batch, sentencizer.apply(batch))[0].sentences


def split_stream(pieces: Iterable[str], lang: str = "en", **settings: Any) -> Iterator[str]:
    """The sentences of a text that arrives in `pieces` of any size, each soon after its end.

    `lang` and `settings` are as for `split`. So are the sentences, but for the rare decisions
    that need text further on than the next few words.
    """
    if isinstance(pieces, str):
        pieces = [pieces]
    sentencizer = cached_sentencizer(lang, **settings)

    def find_starts(text: str) -> list[int]:
        batch = reader_of(sentencizer.nlp).read([text])
        sentencizer.apply(batch)
        return batch.offsets[batch.sent_starts == 1].tolist()

    return stream_sentences(map(_checked, pieces), find_starts, sentencizer.max_tokens)


def cached_sentencizer(lang: str = "en", **settings: Any) -> MaxentSentencizer:
    """The bundled splitter in a blank pipeline, which is its `nlp`. Callers share it."""
    return _sentencizer(
        lang, json.dumps(settings, sort_keys=True, default=list) if settings else ""
    )


@lru_cache(16)
def _sentencizer(lang: str, settings: str) -> Any:
    config = json.loads(settings or "{}")
    nlp = blank_pipeline(lang)
    known = nlp.get_factory_meta(MaxentSentencizer.factory).default_config or {}
    if unknown := [name for name in config if name not in known]:
        raise TypeError(f"There is no setting {unknown[0]!r}. There are {', '.join(known)}.")
    return nlp.add_pipe(MaxentSentencizer.factory, config=config)


def _checked(text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(
            f"Expected a string, not {type(text).__name__}. Decode bytes first, and for many texts "
            "use a loop or the sentencizer's `predict`."
        )
    return text
