"""Finding the text and the labels among a table's columns or a JSON object's keys."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from .records import Options, Record

# Usual names, in ranks. Two columns of the best rank present are ambiguous.
_TEXT_NAMES = (
    "text",
    "body content contents message description comment review sentence document paragraph "
    "passage article question query utterance tweet post sms feedback complaint narrative texts",
    "subject title summary headline abstract issue request input",
)
_LABEL_NAMES = (
    "label labels cats",
    "category categories class classes intent topic topics target sentiment",
    "queue department team tag tags type language lang",
)
_PLURAL_NAMES = {"labels", "cats", "categories", "classes", "topics", "tags"}
TRAINED_COLUMNS = "spacy_maxent_text_columns"  # the key in a pipeline's meta
LABEL_SEPARATORS = re.compile("[|;,]")
_TRUTH = {"1": 1.0, "1.0": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "0.0": 0.0, "false": 0.0}
_TRUTH |= {"no": 0.0, "": 0.0}


class Columns:
    """Which of a row's fields hold its text and labels. Faults are plain ValueErrors."""

    def __init__(self, names: Sequence[str], options: Options) -> None:
        self.text = _trained_columns(names, options) or _choose(
            text_candidates(names, options), names, options, "text_column"
        )
        if not self.text:
            raise ValueError(
                f"no column has a usual name for text. Set `text_column` to one of {listed(names)}."
            )
        self.label: list[str] = []
        if options.with_labels:
            others = [name for name in names if name not in self.text]
            self.label = _choose(label_candidates(others, options), others, options, "label_column")
        self.separator: re.Pattern[str] | None = None
        if options.label_separator:
            self.separator = re.compile(re.escape(options.label_separator))
        elif len(self.label) == 1 and _simplified(self.label[0]) in _PLURAL_NAMES:
            self.separator = LABEL_SEPARATORS

    def follow(self, first: Columns) -> None:
        """Keep to a file's first row: where its keys are missing, others do not stand in."""
        if list(map(_simplified, self.text)) != list(map(_simplified, first.text)):
            raise ValueError(
                f"the text is under {listed(self.text)}, but in the first row it is under "
                f"{listed(first.text)}. Use one key throughout."
            )
        allowed = _LABEL_NAMES[0].split() + list(map(_simplified, first.label))
        if first.label and not all(_simplified(name) in allowed for name in self.label):
            self.label = []

    def record(self, fields: dict[str, Any], path: str, line: int) -> Record:
        text = fields[self.text[0]]
        if len(self.text) > 1 or not isinstance(text, str):
            for name in self.text:
                # JSON's null is a table's empty cell.
                if not isinstance(fields[name], str | None):
                    raise ValueError(f"{listed([name])} must hold text, not {fields[name]!r:.40}.")
            text = "\n\n".join(filter(None, map(fields.get, self.text)))
        record = Record(text, path, line, fields)
        if len(self.label) > 1:
            _set_cats(record, {name: fields[name] for name in self.label})
        elif self.label:
            value = fields[self.label[0]]
            if isinstance(value, dict):
                _set_cats(record, value)
            else:
                record.labels = self._labels(value)
        return record

    def _labels(self, value: Any) -> list[str] | None:
        if isinstance(value, str) and self.separator:
            # A list that pandas wrote into a cell: ['a', 'b']
            is_list = value.startswith("[") and value.endswith("]")
            parts = self.separator.split(value[1:-1] if is_list else value)
            value = [part.strip(" '\"") for part in parts] if is_list else parts
        if isinstance(value, list):
            return list(dict.fromkeys(filter(None, map(_label, value))))
        label = "" if value is None else _label(value)
        return [label] if label else None


def text_candidates(names: Sequence[str], options: Options) -> list[str]:
    if trained := _trained_columns(names, options):
        return trained
    if not options.text_column:  # "label_text" and "category description" describe the label
        label_words = " ".join(_LABEL_NAMES[:2]).split()
        names = [name for name in names if _simplified(name).split(" ")[0] not in label_words]
    return _candidates(names, options.text_column, _TEXT_NAMES)


def label_candidates(names: Sequence[str], options: Options) -> list[str]:
    return _candidates(names, options.label_column, _LABEL_NAMES)


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in list(names)[:20])


def _trained_columns(names: Sequence[str], options: Options) -> list[str]:
    if options.text_column or not options.trained_columns:
        return []
    found = _candidates(names, options.trained_columns, ())
    return found if len(found) == len(options.trained_columns) else []


def _candidates(
    names: Sequence[str], wanted: str | Sequence[str] | None, ranks: Sequence[str]
) -> list[str]:
    simple = {name: _simplified(name) for name in names if len(name) < 200}
    if wanted:
        by_simple = {value: name for name, value in reversed(simple.items())}
        found = [n if n in names else by_simple.get(_simplified(n)) for n in as_list(wanted)]
        return [name for name in found if name is not None]
    for rank in ranks:
        usual = rank.split()
        # "Ticket description" counts as "description", unless a column has that very name.
        matches = [name for name in simple if simple[name] in usual] or [
            name for name in simple if re.sub(r"^\w+ ", "", simple[name]) in usual
        ]
        if matches:
            return matches
    return []


def _choose(found: list[str], names: Sequence[str], options: Options, option: str) -> list[str]:
    wanted = as_list(getattr(options, option) or [])
    if len(found) < len(wanted):
        raise ValueError(
            f"`{option}` names {listed(wanted)}, but there is only {listed(names) or 'the text'}."
        )
    if len(found) > 1 and not wanted:
        raise ValueError(
            f"several columns could be meant. Set `{option}` to one of {listed(found)}."
        )
    return found


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _simplified(name: str) -> str:
    """ "Ticket_Text " and "ticketText" become "ticket text"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold())) or name


def _label(value: Any) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, bool | int | float) and value == value:
        return str(value).lower()
    raise ValueError(f"a label must be text or a number, not {value!r:.40}.")


def _set_cats(record: Record, values: dict[str, Any]) -> None:
    record.cats = {}
    for label, value in values.items():
        truth = _TRUTH.get(str(value).strip().lower())
        if truth is None:
            raise ValueError(f"the value for {label!r} must be 0 or 1, not {value!r:.40}.")
        record.cats[label] = truth
    record.labels = [label for label, value in record.cats.items() if value]
