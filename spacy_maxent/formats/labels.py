"""The labels of a whole data set."""

import re
import unicodedata
import warnings
from collections.abc import Iterable

from .columns import LABEL_SEPARATORS
from .records import Record, fault

MAX_LABELS = 20_000
MAX_LABEL_CHARACTERS = 300
NO_LABEL = "this text has no label, though others have. Label it or remove it."
_CHECK_COLUMN = "Is this column text or an identifier? Set `label_column` to the labels' column."


def collect_labels(records: Iterable[Record], *, named: bool = False) -> list[str]:
    """The sorted labels of the records. Either every record has labels, or none has.

    If the user has `named` the label column, a label for each row is only warned of.
    """
    labels: dict[str, Record] = {}  # each with the place where it first stands
    spellings: dict[str, str] = {}
    uses = 0
    labelled = unlabelled = None
    for record in records:
        if record.labels is not None:
            labelled = record
            names = record.cats or record.labels
            uses += len(names)
            if new := [name for name in names if name not in labels]:
                labels.update(
                    dict.fromkeys(new, Record("", record.path, record.line, row=record.row))
                )
                _check_limits(record, len(labels), max(names, key=len))
                _check_spellings(record, names, spellings)
        elif record.text.strip():
            unlabelled = unlabelled or record
        if labelled and unlabelled:
            raise unlabelled.fault(NO_LABEL)
    # A handful of rows may well have a label each, but not one that reads like a sentence.
    wordy = sum(len(label.split()) for label in labels) > 4 * len(labels)
    if labelled and uses >= (5 if wordy else 30) and len(labels) > 0.9 * uses:
        message = f"nearly every row has a label of its own, such as {min(labels)!r:.60}."
        if not named:
            raise fault(labelled.path, 0, f"{message} {_CHECK_COLUMN}")
        warnings.warn(
            f"{labelled.path}: {message} A label is learned better from several.", stacklevel=2
        )
    _check_unsplit(labels)
    return sorted(labels)


def _check_unsplit(labels: dict[str, Record]) -> None:
    """Beside "billing" and "cards", the cell "billing; cards" is hardly a third category."""
    for label, place in labels.items():
        separator = LABEL_SEPARATORS.search(label)
        if separator and all(part.strip() in labels for part in label.split(separator[0])):
            message = (
                f"the label {label!r} is made of other labels. Set `label_separator` to "
                f"{separator[0]!r} to give a text several, or rename it."
            )
            raise place.fault(message)


def _check_spellings(record: Record, names: Iterable[str], spellings: dict[str, str]) -> None:
    """Labels stay as written, so "Billing" and "billing" would split one category in two."""
    for name in names:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        plain = re.sub(r"\.0?$", "", plain)  # pandas writes 1 as 1.0 in a column with gaps
        if spellings.setdefault(plain, name) != name:
            message = (
                f"the label {name!r} is nearly the earlier {spellings[plain]!r}. Spell them alike, "
                "or rename one if they differ."
            )
            raise record.fault(message)


def _check_limits(record: Record, count: int, longest: str) -> None:
    if len(longest) > MAX_LABEL_CHARACTERS:
        message = f"the label {longest[:40]!r}... has over {MAX_LABEL_CHARACTERS} characters."
        raise record.fault(f"{message} {_CHECK_COLUMN}")
    if count > MAX_LABELS:
        message = f"there are over {MAX_LABELS:,} different labels."
        raise record.fault(f"{message} {_CHECK_COLUMN}")
