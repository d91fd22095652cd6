"""Strings or Docs in, a batch of tokens out: the flat arrays that every component reads."""

from .batch import TokenBatch
from .reader import TokenReader, reader_of
from .types import TypeColumn, WordTypes

__all__ = ["TokenBatch", "TokenReader", "TypeColumn", "WordTypes", "reader_of"]
