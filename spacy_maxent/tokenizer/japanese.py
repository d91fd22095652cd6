"""Japanese text of any length."""

from typing import Any

from spacy.lang.ja import JapaneseTokenizer
from spacy.tokens import Doc

from ..tokens.reader import in_pieces


class LongJapaneseTokenizer(JapaneseTokenizer):
    """spaCy's Japanese tokenizer, for texts past the limit of Sudachi too."""

    def __call__(self, text: str) -> Doc:
        return in_pieces(super().__call__, text)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocab, self.split_mode)
