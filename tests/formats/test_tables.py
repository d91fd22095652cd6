import csv
import io
import random

import pytest

from spacy_maxent.formats import FormatError, collect_labels, read_records

ROWS = [('My café card; "lost", I think', "NA"), ("Two\nlines", "007"), ("question", "topic")]


def table(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


def read(path, **options):
    return [(record.text, *(record.labels or ())) for record in read_records(path, **options)]


CLEAN = table([("text", "label"), *ROWS])
SAVED = {
    "semicolons": table([("text", "label"), *ROWS], delimiter=";"),
    "tabs": table([("text", "label"), *ROWS], delimiter="\t"),
    "all quoted": table([("text", "label"), *ROWS], quoting=csv.QUOTE_ALL),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "other headers": table([(" Ticket_Description ", "CATEGORY"), *ROWS]),
    "empty rows": table([(), ("text", "label"), ("", ""), *ROWS, (), (" ", "")]),
    "title": 'Customer feedback\n"Q3" export, by hand\n\n' + CLEAN,
    "padded title": "Message,\n,\n" + CLEAN,
    "separator hint": "sep=;\n" + table([("text", "label"), *ROWS], delimiter=";"),
    "empty columns": table([("", *row, "", "") for row in [("text", "label"), *ROWS]]),
    "joined exports": table([("text", "label"), ROWS[0], ("text", "label"), *ROWS[1:]]),
    "label names": table([("body", "label", "label_text"), *[(*row, "x") for row in ROWS]]),
}


@pytest.mark.filterwarnings("ignore:Skipped 1 row repeating")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(write, name, encoding):
    assert read(write("a.csv", SAVED[name], encoding)) == ROWS


def test_whatever_the_csv_module_writes_is_read_back(write):
    rng = random.Random(0)
    for _ in range(200):
        rows = [("w" + "".join(rng.choices('ab ,;|"\né', k=8)), "x") for _ in range(4)]
        text = table([("text", "label"), *rows], delimiter=rng.choice(",;\t|"))
        assert read(write("a.csv", text)) == rows


def test_fields_lines_and_long_cells(write):
    text = f'Title\nid,text,,id\n7,"a\nb",x,y\n\n8,{"w" * 200_000}\n'
    first, second = read_records(write("a.csv", text))
    assert list(first.fields.items()) == [("id", "7"), ("text", "a\nb"), ("3", "x"), ("id_4", "y")]
    assert (first.line, second.line, len(second.text)) == (3, 6, 200_000)


@pytest.mark.parametrize(
    "text, options, expected",
    [
        ("A,B\nx,y\n", {"text_column": "b", "label_column": "A"}, ("y", "x")),
        ("y;x\n", {"header": False, "text_column": "2", "label_column": "1"}, ("x", "y")),
        ("subject,body\nx,y\n", {"text_column": ["subject", "body"]}, ("x\n\ny",)),
        ("text,a,b,c\nx,1,0,TRUE\n", {"label_column": ["a", "b", "c"]}, ("x", "a", "c")),
        ("text,labels\nx,a| b\n", {}, ("x", "a", "b")),
        ("text,labels\nx,\"['a', 'b']\"\n", {}, ("x", "a", "b")),
        ("text,label\nx,a|b\n", {}, ("x", "a|b")),
        ("text,label\nx,a/b\n", {"label_separator": "/"}, ("x", "a", "b")),
        ('text, label\n"x, y", "a, b"\n', {}, ("x, y", "a, b")),
        ('text\tlabel\n"x" y\ta\n', {"quoted": False}, ('"x" y', "a")),
        ("text,topic,class\nx,a,b\n", {"with_labels": False}, ("x",)),
    ],
)
def test_options(write, text, options, expected):
    assert read(write("a.csv", text), **options) == [expected]


@pytest.mark.parametrize(
    "text, message",
    [
        ("text,label\nx,a\nx, y,a\n", "line 3: expected 2 cells and found 3"),
        ("text,label\nx\n", "line 2: expected 2 cells and found 1"),
        ('text,label\nx,a\n"x,a\ny,b\n', "line 3: a quoted cell is not closed"),
        ('text\tlabel\n"x\ta\ny"\tb\n', "line 2: .* joins 2 lines"),
        ("text,label\nx,a\ny,\n", "line 3: this text has no label"),
        ("text,label\nx,Card\ny,card\n", "line 3: the label 'card' is nearly the earlier 'Card'"),
        ("text,label\nx,1\ny,1.0\n", "line 3: the label '1.0' is nearly"),
        ("text,label\nx,a; b\ny,a\nz,b\n", "line 2: .* Set `label_separator` to ';'"),
        ("text,label\n" + "".join(f"a,{n}\n" for n in range(50)), "of its own"),
        ("body,message\nx,y\n", "line 1: several columns .* `text_column`"),
        ("Hello,greeting\nWhy?,question\nBye,greeting\n", "line 1: no header .* `header`"),
        ("text,label\na," + "word " * 100, "line 2: the label .* `label_column`"),
        ("text,label\n" + "".join(f"a,I lost my card {n}\n" for n in range(9)), "of its own"),
        ("text,label\n" + "".join(f"a,{n}\n" for n in range(30_000)), "line 20002: there are"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(FormatError, match=message):
        collect_labels(read_records(write("a.csv", text)))


@pytest.mark.parametrize(
    "option, value",
    [("format", "xls"), ("encoding", "hex"), ("delimiter", ";;"), ("sentences_per_record", "3")],
)
def test_bad_options(write, option, value):
    with pytest.raises(ValueError, match=f"Set `{option}`"):
        read_records(write("a.csv", CLEAN), **{option: value})


def test_a_txt_file_is_a_table_if_a_column_is_named(write):
    path = write("a.txt", SAVED["tabs"], "utf-16")
    assert read(path, text_column="text") == ROWS
