"""The tokenizer's registered name."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import registry

lazy from ..tokenizer import create


@registry.tokenizers("spacy_maxent.Tokenizer.v1")
def create_tokenizer() -> Callable[[Language], Callable[[str], Doc]]:
    """The language's own tokens, found faster."""
    return create
