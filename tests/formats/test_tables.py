import csv
import io
import random

import pytest

from spacy_maxent.formats import (
    Account,
    FormatError,
    collect_labels,
    describe_reading,
    read_records,
)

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
    "title as wide as the table": "Tickets, March\n" + CLEAN,
    "details": "Exported:,1 May\nBy:,Support\n" + CLEAN,
    "joined exports with marks": CLEAN.replace("question", "\ufefftext,label\nquestion"),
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


def account_of(path, **options):
    account = Account()
    texts = [record.text for record in read_records(path, account, **options)]
    return texts, "\n".join(describe_reading(account.summary()))


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_data_row_is_never_the_header(write, gap):
    rows = f"Lovely kettle,5\nThe lid broke,1\n{gap}question,type\nWorks well,4\n"
    for name in ("text", "Ticket description"):
        texts, told = account_of(write("a.csv", f"{name},stars\n{rows}"))
        assert texts == ["Lovely kettle", "The lid broke", "question", "Works well"]
        assert f"header in line 1; text from {name!r}" in told
    with pytest.raises(FormatError, match="line 1: no header names a text column"):
        read(write("a.csv", f"remark,stars\n{rows}"))


def test_a_table_has_no_nested_keys(write):
    with pytest.raises(FormatError, match="no column 'meta.body'. Only JSON"):
        read(write("a.csv", "meta\nx\n"), text_column="meta.body")


def test_a_doubtful_header_is_pointed_out(write):
    path = write("a.csv", "Great message,praise\nWhere is my parcel,delivery\n")
    assert "--no-header" in account_of(path)[1]
    assert len(account_of(path, header=False, text_column="1")[0]) == 2


def test_skipped_rows_are_counted(write):
    texts, told = account_of(write("a.csv", "March\n\nid,text\n1,a\n,\nid,text\n2,b\n"))
    assert texts == ["a", "b"]
    assert told.splitlines()[1:] == [
        "Skipped 1 row above the header.",
        "Skipped 2 rows with no content.",
        "Skipped 1 row repeating the header.",
    ]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_of_one_column_keeps_every_row(write, delimiter):
    texts = ["Late, again", "text", "Why; how?", "Fine"]
    path = write("a.csv", table([[text] for text in ["text", *texts]], delimiter=delimiter))
    assert account_of(path)[0] == texts


def test_places_are_rows_as_a_spreadsheet_shows_them(write):
    path = write("a.csv", 'sep=;\nid;text\n1;"a\n\nb"\n\n2;c\n')
    assert [r.place for r in read_records(path)] == [
        f"{path}, row 2, line 3",
        f"{path}, row 4, line 7",
    ]


@pytest.mark.parametrize(
    "name, text", [("a.csv", "heading,body\nx,y"), ("a.jsonl", '{"body": "y"}')]
)
def test_a_missing_trained_column_is_an_error(write, name, text):
    trained = {"trained_columns": ["subject", "body"]}
    with pytest.raises(FormatError, match="trained on 'subject', 'body', but .* `text_column`"):
        read(write(name, text), **trained)
    assert read(write(name, text), text_column="body", **trained) == [("y",)]


def test_trained_label_columns_are_used_where_a_file_has_them(write):
    trained = {"trained_label_columns": ["Sent to"]}
    assert read(write("a.csv", "text,type,sent_to\nx,a,b"), **trained) == [("x", "b")]
    assert read(write("a.csv", "text,type\nx,a"), **trained) == [("x", "a")]


def test_a_named_column_may_have_a_label_for_each_row(write):
    path = write("a.csv", "text,label\n" + "".join(f"a,{n}\n" for n in range(50)))
    with pytest.warns(UserWarning, match="a label of its own"):
        assert len(collect_labels(read_records(path), named=True)) == 50


def test_a_txt_file_is_a_table_if_a_column_is_named(write):
    path = write("a.txt", SAVED["tabs"], "utf-16")
    assert read(path, text_column="text") == ROWS
