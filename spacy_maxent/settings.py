"""Checks of settings. spaCy passes `"3"` for an int, so constructors check for themselves."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def check_int(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"Set `{name}` to a whole number {_range(low, high)}, not {value!r}.")
    return int(value)


def check_float(name: str, value: Any, low: float, high: float = math.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        raise ValueError(f"Set `{name}` to a number {_range(low, high)}, not {value!r}.")
    return float(value)


def check_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"Set `{name}` to true or false, not {value!r}.")
    return value


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Set `{name}` to one of {', '.join(choices)}, not {value!r}.")
    return value


def check_strings(name: str, value: Any) -> list[str]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"Set `{name}` to a list of strings, not {value!r}.")
    return list(value)


def _range(low: float, high: float) -> str:
    if (low, high) == (-math.inf, math.inf):
        return "that is finite"
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"
