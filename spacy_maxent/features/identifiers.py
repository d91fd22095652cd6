"""Tokens that may identify someone. A model keeps one only if several training texts had it."""

import re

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
