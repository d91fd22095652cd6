"""Amounts of memory: how much is free, and how users write them."""

import contextlib
import re
from pathlib import Path
from typing import Any

lazy import psutil

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([KMGT])(i?))?B?", re.IGNORECASE)
_LEAST = 10**6
# The files of a container's limit, its statistics, and the one of them that cannot be paged out.
_CONTROL_GROUPS = [
    ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.stat", "anon"),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.stat", "rss"),
]


def free_memory() -> int:
    """The bytes that this process can still take. In a container, psutil reports the host's."""
    free = psutil.virtual_memory().available
    for limit, statistics, held in _CONTROL_GROUPS:
        with contextlib.suppress(OSError, ValueError):  # no such group, or the limit is "max"
            used = dict(map(str.split, Path(statistics).read_text().splitlines()))[held]
            free = min(free, int(Path(limit).read_text()) - int(used))
    return max(free, _LEAST)


def to_bytes(size: int | str) -> int:
    """The bytes in a size such as "200MB", "4G" or "1.5GiB"; 0 if it is not one."""
    match = _SIZE.fullmatch(str(size).strip())
    if not match:
        return 0
    power = " KMGT".index((match[2] or " ").upper())
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def check_size(name: str, value: Any) -> int | str:
    if not isinstance(value, int | str) or to_bytes(value) < _LEAST:
        raise ValueError(
            f"Set `{name}` to a size of at least 1MB, such as 200MB or 4GB, not {value!r}."
        )
    return value


def check_fits(model: Path, component: str) -> None:
    """Refuse to read a model file that the system would kill the process for."""
    size = model.stat().st_size
    if size > _LEAST and size > (free := free_memory()):
        raise MemoryError(
            f"{model} takes {describe(size)}, and only {describe(free)} of memory is free. Map it "
            f"instead: spacy.load(path, config={{'components.{component}.mapped': True}}), or "
            "--set mapped=true on the command line."
        )


def describe(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
