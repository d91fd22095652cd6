"""Progress of long work, on standard error. The command line turns it on."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar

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


def track[Item](
    items: Iterable[Item], action: str, unit: str = "texts", total: int | None = None
) -> Iterable[Item]:
    """The same items, counted aloud once they have taken a while."""
    if not is_shown():
        return items
    # A log file keeps every update, so it gets few.
    interval = 0.5 if sys.stderr.isatty() else 10
    return tqdm(
        items, action, total, False, unit=f" {unit}", delay=_AFTER_SECONDS, mininterval=interval
    )
