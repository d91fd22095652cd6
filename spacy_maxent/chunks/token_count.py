"""A `length` that counts the tokens of a Hugging Face tokenizer."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from ..extras import require


class TokenCount:
    """The number of tokens that a model is given for a text, its special tokens included.

    `path` is a local `tokenizer.json`. Its truncation and padding are turned off, since they would
    make every long text seem to fit. An instance can be pickled, and then needs the file no more.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self._load(Path(path).read_bytes(), path)

    def _load(self, content: bytes, path: Any = None) -> None:
        tokenizers = require("tokenizers", "tokenizers", "Counting tokens")
        try:
            self.json = json.dumps(json.loads(content) | {"truncation": None, "padding": None})
            tokenizer = tokenizers.Tokenizer.from_str(self.json)
            # Version 1 encodes only once compiled. sentence-transformers still needs version 0.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        except Exception as error:  # the library raises nothing more specific
            raise ValueError(f"{path} is no tokenizer.json of Hugging Face: {error}") from None

    def __call__(self, text: str) -> int:
        return len(self._tokenizer.encode(text))

    def __getstate__(self) -> bytes:
        return self.json.encode()

    __setstate__ = _load
