"""A row's fields, by names in any letter case and by nested names such as "meta.body"."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False).encode


@lru_cache(4096)
def simplified(name: str) -> str:
    """ "Ticket_Text " and "ticketText" become "ticket text"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold())) or name


def find_key(keys: Collection[str], name: str) -> tuple[str | None, str]:
    """The key that a name begins with, and the rest of the name if it is a nested one."""
    for first, rest in ((name, ""), name.partition(".")[::2]):
        if first in keys:
            return first, rest
        for key in keys:
            if simplified(key[:200]) == simplified(first):
                return key, rest
    return None, ""


def key_path(fields: dict[str, Any], name: str) -> tuple[str, ...]:
    """The keys that lead to a field, as they are spelled in this row."""
    key, rest = find_key(fields, name)
    return (key, *key_path(fields[key] or {}, rest)) if key and rest else (key or name,)


def value_at(fields: Any, name: str) -> Any:
    """A field's value. Everything inside a null is null."""
    keys = fields if isinstance(fields, dict) else {}
    key, rest = find_key(keys, name)
    if key is None:
        raise ValueError(f"there is no {name!r}, only {listed(keys) or f'{fields!r:.40}'}.")
    return value_at(keys[key], rest) if rest and keys[key] is not None else keys[key]


def with_text(fields: dict[str, Any], columns: Sequence[str], text: str | None) -> dict[str, Any]:
    """A copy of a row with `text` in the first of its text columns, and without the others."""
    fields = dict(fields)
    for name in columns:
        key, rest = find_key(fields, name)
        if key is not None and rest:
            fields[key] = with_text(fields[key] or {}, [rest], text)
        elif text is None:
            fields.pop(key or name, None)
        else:
            fields[key or name] = text
        text = None
    return fields


def to_json(value: Any) -> str:
    """JSON in which a Decimal keeps all of its digits, and a float that is not finite is null."""
    try:
        return _encode(value)
    except TypeError, ValueError:
        if isinstance(value, float):
            return "null"
        if isinstance(value, dict):
            pairs = (f"{_encode(str(key))}: {to_json(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        return str(value) if isinstance(value, Decimal) else f"[{', '.join(map(to_json, value))}]"


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in list(names)[:20])
