"""Importing the libraries that only some features need."""

import importlib
from typing import Any


def require(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, or say that `purpose`, such as "Reading Parquet", needs the named extra."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {error.name}. Install it with: pip install 'spacy-maxent[{extra}]'"
        ) from None
