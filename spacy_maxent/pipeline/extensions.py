"""Custom attributes of Docs, Spans and Tokens. spaCy keeps one set of them per process."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span, Token
from spacy.vocab import Vocab


def check_prefix(prefix: Any) -> str:
    if not isinstance(prefix, str) or (prefix and not prefix.isidentifier()):
        raise ValueError(f"Set `prefix` to the start of a name, such as 'news_', not {prefix!r}.")
    return prefix


def register_getter(
    owner: type[Doc] | type[Span] | type[Token], name: str, getter: Callable[[Any], Any]
) -> None:
    """Register one of our module-level functions, or a `partial` of one: spawn pickles it."""
    if owner.has_extension(name):
        existing = owner.get_extension(name)[2]
        module = getattr(getattr(existing, "func", existing), "__module__", None) or ""
        if not module.startswith("spacy_maxent."):
            raise ValueError(
                f"Other code has registered the extension {owner.__name__}._.{name}. Give this "
                "component a `prefix`, as in config={'prefix': 'maxent_'}."
            )
    owner.set_extension(name, getter=getter, force=True)


@cache
def storage_key(name: str) -> Any:
    """The key in `doc.user_data` for data of the whole Doc, which must be msgpack-safe.

    It is a Doc extension's key, so `Span.as_doc` and `Doc.from_docs` drop the data instead of
    misplacing it. Using the key directly is several times as fast as going through `doc._`.
    """
    Doc.set_extension(name, default=None, force=True)
    probe = Doc(Vocab())
    probe._.set(name, True)
    Doc.remove_extension(name)
    return next(iter(probe.user_data))


def token_stamps(orths: np.ndarray) -> np.ndarray:
    """uint16 (tokens), from spaCy's hashes. Kept with per-token values, they show retokenizing."""
    return orths.astype(np.uint16)


def is_stamped(stamps: bytes, doc: Doc, start: int, end: int) -> bool:
    """Whether a Doc has as many tokens as when it was stamped, and the same ones in this range."""
    if len(stamps) != 2 * len(doc):
        return False
    if end - start == len(doc):
        return token_stamps(doc.to_array("ORTH")).tobytes() == stamps
    # Span.to_array is several times as slow as this loop.
    found = [token.orth & 0xFFFF for token in doc[start:end]]
    return found == memoryview(stamps).cast("H")[start:end].tolist()
