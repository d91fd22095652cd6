"""Finding the text and the labels among a table's columns or a JSON object's keys."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from .entities import is_span
from .fields import find_key, listed, simplified, value_at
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
_TRUTH = dict.fromkeys(["0", "0.0", "false", "no", ""], 0.0)
_TRUTH |= dict.fromkeys(["1", "1.0", "true", "yes"], 1.0)


class Columns:
    """Which of a row's fields hold its text and labels. Faults are plain ValueErrors."""

    def __init__(self, names: Sequence[str], options: Options) -> None:
        self.text = _choose(text_candidates(names, options), names, options, "text_column")
        if not self.text:
            raise ValueError(
                f"no column has a usual name for text. Set `text_column` to one of "
                f"{listed(names)}, or to a nested key such as meta.body."
            )
        self.label: tuple[str, ...] = ()
        if options.with_labels:
            others = [name for name in names if name not in self.text]
            wanted = as_list(options.label_column or ())
            trained = _candidates(others, list(options.trained_label_columns), ())
            if not wanted and trained and len(trained) == len(options.trained_label_columns):
                self.label = tuple(trained)
            else:
                found = _candidates(others, wanted, _LABEL_NAMES)
                self.label = _choose(found, others, options, "label_column")
        self.separator: re.Pattern[str] | None = None
        if options.label_separator:
            self.separator = re.compile(re.escape(options.label_separator))
        elif len(self.label) == 1 and simplified(self.label[0].split(".")[-1]) in _PLURAL_NAMES:
            self.separator = LABEL_SEPARATORS

    def follow(self, first: Columns) -> None:
        """Keep to a file's first row: where its keys are missing, others do not stand in."""
        if list(map(simplified, self.text)) != list(map(simplified, first.text)):
            raise ValueError(
                f"the text is under {listed(self.text)}, but in the first row it is under "
                f"{listed(first.text)}. Use one key throughout."
            )
        allowed = _LABEL_NAMES[0].split() + list(map(simplified, first.label))
        if first.label and not all(simplified(name) in allowed for name in self.label):
            self.label = ()

    def record(self, fields: dict[str, Any], path: str, line: int, row: int) -> Record:
        text = fields.get(self.text[0])
        if type(text) is not str or len(self.text) > 1:
            text = "\n\n".join(filter(None, [_text(fields, name) for name in self.text]))
        record = Record(text, path, line, fields)
        record.row, record.text_columns, record.label_columns = row, self.text, self.label
        if len(self.label) > 1:
            _set_cats(record, {name: value_at(fields, name) or 0 for name in self.label})
        elif self.label:
            self.set_labels(record, value_at(fields, self.label[0]))
        return record

    def set_labels(self, record: Record, value: Any) -> None:
        if isinstance(value, str) and self.separator:
            # A list that pandas wrote into a cell: ['a', 'b']
            is_list = value.startswith("[") and value.endswith("]")
            parts = self.separator.split(value[1:-1] if is_list else value)
            value = [part.strip(" '\"") for part in parts] if is_list else parts
        if isinstance(value, dict):
            _set_cats(record, {name: v for name, v in value.items() if v is not None})
        elif isinstance(value, list):  # doccano keeps entities, which are lists, under "label"
            labels = (_label(item) for item in value if not is_span(item))
            record.labels = list(dict.fromkeys(filter(None, labels)))
        elif value is not None and (label := _label(value)):
            record.labels = [label]


def text_candidates(names: Sequence[str], options: Options, exact: bool = False) -> list[str]:
    """The columns that may hold the text. If `exact`, "Ticket text" does not count as "text"."""
    wanted = as_list(options.text_column or options.trained_columns)
    if not wanted:  # "label_text" and "category description" describe the label
        label_words = " ".join(_LABEL_NAMES[:2]).split()
        names = [n for n in names if simplified(n[:200]).split(" ")[0] not in label_words]
    return _candidates(names, wanted, _TEXT_NAMES, exact)


def names_labels(names: Sequence[str]) -> bool:
    return bool(_candidates(names, [], _LABEL_NAMES[:2], exact=True))


def _candidates(
    names: Sequence[str], wanted: list[str], ranks: Sequence[str], exact: bool = False
) -> list[str]:
    if wanted:
        found = (find_key(names, name) for name in wanted)
        return [f"{key}.{rest}" if rest else key for key, rest in found if key is not None]
    simple = {name: simplified(name) for name in names if len(name) < 200}
    for usual in map(str.split, ranks):
        matches = [name for name in simple if simple[name] in usual]
        if not (matches or exact):
            matches = [name for name in simple if simple[name].partition(" ")[2] in usual]
        if matches:
            return matches
    return []


def _choose(
    found: list[str], names: Sequence[str], options: Options, option: str
) -> tuple[str, ...]:
    given = as_list(getattr(options, option) or ())
    wanted = given or (options.trained_columns if option == "text_column" else ())
    if len(found) < len(wanted):
        cause = f"`{option}` names" if given else "the model was trained on"
        advice = "" if given else " Rename the columns, or set `text_column`."
        there = listed(names) or "the text"
        raise ValueError(f"{cause} {listed(wanted)}, but there is only {there}.{advice}")
    if len(found) > 1 and not wanted:
        raise ValueError(f"several columns fit. Set `{option}` to one of {listed(found)}.")
    return tuple(found)


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _text(fields: dict[str, Any], name: str) -> str | None:
    if not isinstance(value := value_at(fields, name), str | None):  # null is an empty cell
        advice = f" Name a key inside it, as in {name}.text." if isinstance(value, dict) else ""
        raise ValueError(f"{name!r:.40} must hold text, not {value!r:.40}.{advice}")
    return value


def _label(value: Any) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, bool | int | float | Decimal) and value == value:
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
