"""Sentences from plain strings, with no pipeline to set up."""

import re

import spacy
from spacy.language import Language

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
