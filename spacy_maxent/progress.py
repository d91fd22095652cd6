"""Progress of long work, on standard error. The command line turns it on."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

lazy from tqdm import tqdm

_AFTER_SECONDS = 2.0
_is_shown = ContextVar("progress_is_shown", default=False)


@contextlib.contextmanager
def shown(is_shown: bool = True) -> Iterator[None]:
    token = _is_shown.set(is_shown)
    try:
        yield
    finally:
        _is_shown.reset(token)


def is_shown() -> bool:
    return _is_shown.get()


def bar(
    action: str,
    unit: str,
    total: int | None = None,
    *,
    always: bool = False,
    items: Iterable[Any] | None = None,
) -> Any:
    """A tqdm bar that appears once the work has taken a while, and leaves no line behind.

    `always` shows it to callers from Python too, for work that would otherwise seem to hang.
    """
    return tqdm(
        items,
        action,
        total,
        leave=False,
        unit=f" {unit}",
        delay=_AFTER_SECONDS,
        mininterval=0.5 if sys.stderr.isatty() else 10,  # a log file keeps every update
        disable=not (always or is_shown()),
    )


def track[Item](
    items: Iterable[Item], action: str, unit: str = "texts", total: int | None = None
) -> Iterable[Item]:
    """The same items, counted aloud once they have taken a while."""
    return bar(action, unit, total, items=items) if is_shown() else items
