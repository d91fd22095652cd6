"""The language's own tokens, found faster. Registered as spacy_maxent.Tokenizer.v1."""

from .caching import CachingTokenizer, create

__all__ = ["CachingTokenizer", "create"]
