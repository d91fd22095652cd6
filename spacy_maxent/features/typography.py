"""The plain form of a token, whichever keyboard or word processor it came from."""

import unicodedata

# Soft hyphens, zero-width spaces and marks of direction. The joiners U+200C and U+200D stay,
# because Persian and the Indic scripts spell with them.
_INVISIBLE = (
    "\xad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"  # noqa: E501
)
_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\xa0\u2007\u202f", " ")
    | dict.fromkeys(_INVISIBLE, "")
)


def plain_form(text: str) -> str:
    """Composed accents, straight quotes, ordinary spaces and no invisible marks.

    The result can be empty. Saved models rely on this rule, so it never changes.
    """
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_PLAIN))
