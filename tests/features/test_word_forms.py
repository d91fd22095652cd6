import pytest

from spacy_maxent.extras import require
from spacy_maxent.features.identifiers import is_identifier
from spacy_maxent.features.line_breaks import count_line_breaks
from spacy_maxent.features.typography import plain_form


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("pa\u0302te", "pâte"),
        ("pa\u200b\u0302te", "pâte"),
        ("n’t", "n't"),
        ("„so“", '"so"'),
        ("\xa0", " "),
        ("co\xadop\ufeff", "coop"),
        ("می\u200cرود", "می\u200cرود"),
    ],
)
def test_plain_form(typed, plain):
    assert plain_form(typed) == plain


def test_identifiers():
    private = "a@example.org @name http://x example.org/a user_name 4111 555-0100 AB12 x7k9"
    assert [text for text in private.split() if not is_identifier(text)] == []
    assert (
        list(
            filter(
                is_identifier,
                ["word", "n't", "e.g.", "U.S.", "3rd", "100", "3.5", "mp3", "-", "..."],
            )
        )
        == []
    )


def test_line_breaks():
    assert list(map(count_line_breaks, ["\r\n", "\r\r", "\n\r", " \t", "\u2028"])) == [
        1,
        2,
        2,
        0,
        1,
    ]


def test_a_missing_library_names_its_extra():
    with pytest.raises(ImportError, match=r"Reading X needs absent_library.*maxent\[x\]"):
        require("absent_library", "x", "Reading X")
