"""The labels of a whole data set."""

import unicodedata
from collections.abc import Iterable

from .records import Record, fault

MAX_LABELS = 20_000
MAX_LABEL_CHARACTERS = 300
_CHECK_COLUMN = "Is this column text or an identifier? Set `label_column` to the labels' column."


def collect_labels(records: Iterable[Record]) -> list[str]:
    """The sorted labels of the records. Either every record has labels, or none has."""
    labels: set[str] = set()
    spellings: dict[str, str] = {}
    uses = 0
    labelled = unlabelled = None
    for record in records:
        if record.labels is not None:
            labelled = record
            names = record.cats or record.labels
            uses += len(names)
            if not labels.issuperset(names):
                labels.update(names)
                _check_limits(record, len(labels), max(names, key=len))
                _check_spellings(record, names, spellings)
        elif record.text.strip():
            unlabelled = unlabelled or record
        if labelled and unlabelled:
            message = "this text has no label, though others have. Label it or remove it."
            raise fault(unlabelled.path, unlabelled.line, message)
    # A handful of rows may well have a label each, but not one that reads like a sentence.
    wordy = sum(len(label.split()) for label in labels) > 4 * len(labels)
    if labelled and uses >= (5 if wordy else 200) and len(labels) > 0.9 * uses:
        message = f"nearly every row has a label of its own, such as {min(labels)!r:.60}."
        raise fault(labelled.path, 0, f"{message} {_CHECK_COLUMN}")
    return sorted(labels)


def _check_spellings(record: Record, names: Iterable[str], spellings: dict[str, str]) -> None:
    """Labels stay as written, so "Billing" and "billing" would split one category in two."""
    for name in names:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
        if spellings.setdefault(plain, name) != name:
            message = (
                f"the label {name!r} is nearly the earlier {spellings[plain]!r}. Spell them alike, "
                "or rename one if they differ."
            )
            raise fault(record.path, record.line, message)


def _check_limits(record: Record, count: int, longest: str) -> None:
    if len(longest) > MAX_LABEL_CHARACTERS:
        message = f"the label {longest[:40]!r}... has over {MAX_LABEL_CHARACTERS} characters."
        raise fault(record.path, record.line, f"{message} {_CHECK_COLUMN}")
    if count > MAX_LABELS:
        message = f"there are over {MAX_LABELS:,} different labels."
        raise fault(record.path, record.line, f"{message} {_CHECK_COLUMN}")
