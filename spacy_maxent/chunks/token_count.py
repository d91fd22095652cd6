"""A `length` that counts the tokens of a Hugging Face tokenizer."""

from os import PathLike
from pathlib import Path

from ..extras import require


class TokenCount:
    """The number of tokens that a model is given for a text, its special tokens included.

    `path` is a local `tokenizer.json`. Its truncation and padding are turned off, since they would
    make every long text seem to fit. An instance can be pickled, and then needs the file no more.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        tokenizers = require("tokenizers", "tokenizers", "Counting tokens")
        content = Path(path).read_bytes()
        try:
            self.json = content.decode("utf-8-sig")
            self._tokenizer = tokenizers.Tokenizer.from_str(self.json)
        except Exception as error:  # the library raises nothing more specific
            raise ValueError(f"{path} is no tokenizer.json of Hugging Face: {error}") from None
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def __call__(self, text: str) -> int:
        # Unlike `encode`, this does not work out offsets.
        return len(self._tokenizer.encode_batch_fast([text])[0])
