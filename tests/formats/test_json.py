import json
import random
from decimal import Decimal

import pytest

from spacy_maxent.formats import Account, FormatError, key_path, read_records, to_json, with_text

ROWS = [{"text": "Hi ], [é", "label": "a"}, {"text": "Yo.\n", "label": "b", "tags": [{"x": 1}]}]


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("block", [9, 16, 1 << 16])
@pytest.mark.parametrize(
    "text",
    [
        jsonl(*ROWS),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
    ids=["lines", "array", "indented array", "indented objects"],
)
def test_arrays_and_lines(write, monkeypatch, text, block):
    monkeypatch.setattr("spacy_maxent.formats.jsonl._BLOCK_CHARACTERS", block)
    records = list(read_records(write("a.json", text)))
    assert [record.fields for record in records] == ROWS
    second = text.rindex("{", 0, text.index("Yo."))
    assert records[1].line == 1 + text.count("\n", 0, second)


def test_an_array_that_is_cut_anywhere_is_refused(write):
    text = json.dumps(ROWS)
    assert list(read_records(write("a.json", "[]"))) == []
    for end in range(1, len(text)):
        with pytest.raises(FormatError, match="not JSON"):
            list(read_records(write("a.json", text[:end])))


def test_numbers_come_out_as_they_went_in(write):
    rng = random.Random(0)
    numbers = ["1e400", "1e-400", "0.12345678901234567890123", "12345678901234567890.0", "1.50"]
    numbers += [
        f"{rng.random():.{rng.randrange(1, 25)}f}e{rng.randrange(-330, 330)}" for _ in range(500)
    ]
    line = f'{{"text": "é", "a": {{"b": [{", ".join(numbers)}]}}}}'
    [record] = read_records(write("a.jsonl", line))
    written = json.loads(to_json(record.fields), parse_float=Decimal)
    assert written == json.loads(line, parse_float=Decimal)
    assert to_json({"a": [float("inf"), 0.5]}) == '{"a": [null, 0.5]}'


@pytest.mark.parametrize("frame", ["{}", "[{}]"])
def test_the_limit_on_nesting(write, frame):
    def nested(depth):
        return write("a.json", frame.format(f'{{"text": "x", "a": {"[" * depth}{"]" * depth}}}'))

    assert len(list(read_records(nested(99)))) == 1
    for depth in (100, 30_000, 1_000_000):
        with pytest.raises(FormatError, match="line 1: .* nested over 100 deep"):
            list(read_records(nested(depth)))


def test_fields_that_are_not_asked_for_are_not_checked(write):
    row = {"text": "x", "sents": [7], "spans": [[0, 9, "A"]], "label": [[]], "answer": "reject"}
    [record] = read_records(write("a.jsonl", jsonl(row)), with_labels=False, annotations=())
    assert record.fields == row
    assert next(read_records(write("a.jsonl", jsonl({"text": "x", "sents": 2})))).sents is None


def test_nested_keys(write):
    rows = [{"id": 1, "Meta": {"Body": "x", "tags": "a|b"}, "a.b": "y"}, {"Meta": None, "a.b": ""}]
    path = write("a.jsonl", jsonl(*rows))
    first, second = read_records(path, text_column=["meta.body", "a.b"], label_column="meta.tags")
    assert (first.text, first.labels, second.text) == ("x\n\ny", ["a", "b"], "")
    assert (first.field("meta.TAGS"), key_path(rows[0], "meta.body")) == ("a|b", ("Meta", "Body"))
    changed = with_text(first.fields, first.text_columns, "z")
    assert changed == {"id": 1, "Meta": {"Body": "z", "tags": "a|b"}} and first.fields == rows[0]
    with pytest.raises(FormatError, match="line 1: there is no 'title', only 'Body', 'tags'"):
        list(read_records(path, text_column="meta.title"))


TEXT = "Ann Lee left Rome."
SPANS = [(0, 7, "PER"), (13, 17, "LOC")]


def label_studio(text, *values, **annotation):
    result = [{"value": value, "from_name": "label", "to_name": "text"} for value in values]
    annotations = [{"result": result, "was_cancelled": False} | annotation]
    return {"id": 1, "data": {"text": text}, "annotations": annotations, "predictions": []}


def regions(text, spans):
    return [{"start": s, "end": e, "text": text[s:e], "labels": [k]} for s, e, k in spans]


EXPORTS = {
    "Prodigy": lambda text, spans: (
        {"text": text, "answer": "accept", "_view_id": "ner_manual"}
        | ({"spans": [{"start": s, "end": e, "label": k} for s, e, k in spans]} if spans else {})
    ),
    "doccano": lambda text, spans: {"text": text, "label": spans, "Comments": []},
    "doccano with relations": lambda text, spans: {
        "text": text,
        "entities": [{"start_offset": s, "end_offset": e, "label": k} for s, e, k in spans],
        "relations": [],
    },
    "Label Studio": lambda text, spans: label_studio(text, *regions(text, spans)),
    "Label Studio, short": lambda text, spans: {"text": text, "label": regions(text, spans)},
    "through pandas": lambda text, spans: {
        "text": text,
        "spans": [{"start": float(s), "end": str(e), "label": k} for s, e, k in spans],
    },
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_exported_entities(write, tool):
    texts = [("Nothing.", []), (TEXT, SPANS[::-1]), (TEXT, [(7, 13, "X")])]
    path = write("a.jsonl", jsonl(*(EXPORTS[tool](*pair) for pair in texts)))
    found = [(record.text, record.entities) for record in read_records(path)]
    assert found == [("Nothing.", []), (TEXT, SPANS), (TEXT, [(8, 12, "X")])]


@pytest.mark.parametrize("span", [[6, 9, "PER"], [8, 11, "PER"]])
def test_offsets_may_count_an_emoji_as_one_or_as_two(write, span):
    [record] = read_records(write("a.jsonl", jsonl({"text": "😊😊 hi Ann left", "label": [span]})))
    assert record.entities == [(6, 9, "PER")]


@pytest.mark.parametrize(
    "row, message",
    [
        ({"label": [[0, 99, "A"]]}, "do not match the text"),
        ({"spans": [{"start": 0, "end": 3, "label": "A", "text": "Lee"}]}, "do not match"),
        ({"spans": [{"start": None, "end": 3, "label": "A"}]}, "needs a start, an end"),
        ({"label": [[0, 7, "A"], [4, 12, "B"]]}, "'Ann Lee' overlaps"),
        ({"text": "😊今天去北京玩", "label": [[3, 5, "A"]]}, "emoji make the offsets ambiguous"),
        ({"spans": [[0, 3, "A"]], "_view_id": "ner"}, "yes or no"),
    ],
)
def test_entities_that_cannot_be_learned_are_refused(write, row, message):
    with pytest.raises(FormatError, match=f"line 1: .*{message}"):
        list(read_records(write("a.jsonl", jsonl({"text": TEXT} | row))))


def test_only_accepted_rows_are_examples(write):
    rows = [{"text": a, "label": "x", "answer": a} for a in ("accept", "reject", "ignore")]
    rows += [{"text": "choice", "options": [{"id": "y"}], "accept": ["y"], "answer": "accept"}]
    path = write("a.jsonl", jsonl(*rows))
    with pytest.warns(UserWarning, match="Skipped 2 rows that the annotator rejected"):
        found = [(record.text, record.labels) for record in read_records(path)]
    assert found == [("accept", ["x"]), ("choice", ["y"])]


def test_label_studios_choices_and_cancelled_tasks(write):
    disputed = label_studio("a", {"choices": ["x"]}, ground_truth=True)
    disputed["annotations"] += label_studio("a", {"choices": ["y"]})["annotations"]
    path = write("a.json", json.dumps([disputed, label_studio("b", was_cancelled=True)]))
    account = Account()
    assert [(r.text, r.labels) for r in read_records(path, account)] == [("a", ["x"])]
    assert account.skipped_rows.total() == 1
