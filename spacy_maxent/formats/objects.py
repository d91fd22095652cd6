"""Rows that are objects, in JSON or Parquet, with the annotations that tools export in them."""

from typing import Any

from .account import Account
from .columns import Columns
from .entities import entities_in, is_span
from .records import Options, Record

_ENTITY_KEYS: tuple[str, ...] = ("spans", "entities", "ents", "ner", "label", "labels")


class ObjectReader:
    """Makes the records of one file. Faults are plain ValueErrors."""

    def __init__(self, path: str, options: Options, account: Account) -> None:
        self.path, self.options, self.account = path, options, account
        self._wants_answers = options.with_labels or bool(options.annotations)
        self._first: Columns | None = None
        self._columns: dict[tuple[str, ...], Columns] = {}
        self._entity_keys = _ENTITY_KEYS if "entities" in options.annotations else ()

    def columns(self, keys: tuple[str, ...]) -> Columns:
        columns = Columns(keys, self.options)
        if self._first is None:
            self._first = columns
            self.account.file.update(text_columns=[*columns.text], label_columns=[*columns.label])
        columns.follow(self._first)
        if len(self._columns) < 1000:
            self._columns[keys] = columns
        return columns

    def record(self, fields: dict[str, Any], line: int, row: int) -> Record | None:
        """None for a row that its annotator did not accept."""
        keys = tuple(fields)
        is_task = "annotations" in fields and isinstance(fields.get("data"), dict)  # Label Studio's
        if is_task:
            keys = tuple(f"data.{key}" for key in fields["data"])
        columns = self._columns.get(keys) or self.columns(keys)
        record = columns.record(fields, self.path, line, row)
        if not self._wants_answers:
            return record
        answers = _task_answers(fields["annotations"]) if is_task else fields
        if answers.get("answer") in ("reject", "ignore") and "answer" not in columns.label:
            self.account.skip("that the annotator rejected, ignored or left out")
            return None
        if self.options.with_labels and "accept" in answers and "options" in answers:
            columns.set_labels(record, answers["accept"])  # Prodigy's multiple choice
            record.label_columns = ("annotations" if is_task else "accept",)
            self.account.file["label_columns"] = [*record.label_columns]
        if "sents" in self.options.annotations and isinstance(fields.get("sents"), list):
            record.sents = _sentence_offsets(record.text, fields["sents"])
        if self._entity_keys:
            self._set_entities(record, answers)
        return record

    def _set_entities(self, record: Record, answers: dict[str, Any]) -> None:
        if answers.get("_view_id") == "ner":
            raise ValueError("Prodigy's yes or no leaves the other entities open. Use ner.correct.")
        if answers.get("_view_id") == "ner_manual":  # which may have no "spans"
            record.entities = []
        for key in self._entity_keys:
            if isinstance(items := answers.get(key), list) and not record.entities:
                if not items or any(map(is_span, items)):
                    record.entities = entities_in(record.text, items)
                else:  # in this file the key holds something else, even where its list is empty
                    self._entity_keys = tuple(k for k in self._entity_keys if k != key)


def _task_answers(annotations: Any) -> dict[str, Any]:
    """A Label Studio task's ground truth, or else its last annotation, under Prodigy's keys."""
    try:
        done = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
        if not done:
            return {"answer": "ignore"}
        best = max(reversed(done), key=lambda annotation: bool(annotation.get("ground_truth")))
        values = [result.get("value", {}) for result in best["result"]]
        spans = [value for value in values if "labels" in value]
        choices = [c for value in values if "start" not in value for c in value.get("choices", ())]
    except AttributeError, KeyError, TypeError:
        raise ValueError('"annotations" is not as Label Studio exports it.') from None
    return {"spans": spans} | ({"accept": choices, "options": None} if choices else {})


def _sentence_offsets(text: str, sents: list[Any]) -> list[tuple[int, int]]:
    offsets, position = [], 0
    for sentence in sents:
        match sentence:
            case str():
                start = text.find(sentence.strip(), position)
                end = start + len(sentence.strip())
            case [int(start), int(end)]:
                pass
            case _:
                start = end = -1
        if not position <= start <= end <= len(text):
            raise ValueError(
                f"the sentence {sentence!r:.60} is not in the text after character {position}. "
                'Give "sents" in order, as [start, end] pairs or as exact strings.'
            )
        if start < end:
            offsets.append((start, end))
        position = end
    return offsets
