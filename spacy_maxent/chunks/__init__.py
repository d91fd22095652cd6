"""Cutting texts into chunks of a bounded size, for retrieval.

`gaps` finds where a text can be cut. `markdown`, `sentences` and `cohesion` price those gaps, on
the scale of `costs`. `cuts` picks the cheapest set, and `sizes` checks it with the user's `length`.
"""

from .chunker import Chunk, Chunker, chunk
from .token_count import TokenCount

__all__ = ["Chunk", "Chunker", "TokenCount", "chunk"]
