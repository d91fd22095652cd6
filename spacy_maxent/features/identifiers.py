"""Tokens that may identify someone. A model keeps one only if several training texts had it."""

import re
from collections import Counter

import numpy as np

from ..tokens import TokenBatch

_IDENTIFIER = re.compile(
    r"""
    @\w | \w@ | ://             # e-mail addresses, handles and URLs
    | \w\w[./\\]\w\w | \w_\w    # hosts, paths and user names
    | (?:\d\D?){4}              # four digits, since a card or phone number comes in such groups
    | \d\d[^\W\d] | [^\W\d]\d\d | \d[^\W\d]+\d  # codes of letters and digits
    """,
    re.VERBOSE,
)


def is_identifier(text: str) -> bool:
    """Whether a token looks like an address, a long number or a code, rather than a word."""
    return not text.isalpha() and _IDENTIFIER.search(text) is not None


def private_words(batch: TokenBatch) -> tuple[set[str], set[str]]:
    """The batch's other words, and its identifiers that only one text has, in any letter case."""
    strings = batch.types.strings
    words = {word: strings[word] for word in np.unique(batch.ids).tolist()}
    suspects = {word: text.lower() for word, text in words.items() if is_identifier(text)}
    tokens = np.flatnonzero(np.isin(batch.ids, list(suspects)))
    owners, bounds = batch.bounds.searchsorted(tokens, "right") - 1, batch.bounds
    # Copies of a text count as one.
    copies = {i: batch.ids[bounds[i] : bounds[i + 1]].tobytes() for i in set(owners.tolist())}
    pairs = zip(batch.ids[tokens].tolist(), owners.tolist(), strict=True)
    texts = Counter(text for text, _ in {(suspects[word], copies[i]) for word, i in pairs})
    private = {words[word] for word, text in suspects.items() if texts[text] == 1}
    return set(words.values()) - private, private
