"""Headings, code blocks and tables, checked with a second CommonMark parser."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_maxent.chunks import chunk

pytest.importorskip("pyromark")
PARSER = pytest.importorskip("markdown_it").MarkdownIt().enable("table")

CODE = "```python\n# No heading. Not a sentence.\nx = 1\n\nprint(x, 'é')\n```"
TABLE = "| Name | Note |\n|---|---|\n| Zoë | Left early. Came back. |\n| Al | Stayed |"
BLOCKS = [
    *[CODE, TABLE, "~~~\na\n~~~", "    indented code\n\n    more of it", "> ```\n> quoted\n> ```"],
    *["- An item\n  ```\n  nested code\n  ```\n- Another", "# One", "## Two words", "Três\n---"],
    *["Short.", "It rained all day in 東京. Nobody went out, and the shops closed early."],
]
LENGTHS = [len, lambda text: len(text.split()) * 5 + text.count("`")]


def chunks(text, max_size, **options):
    return chunk(text, max_size, markup="markdown", **options)


def texts(*arguments, **options):
    return [each.text for each in chunks(*arguments, **options)]


def spans(text, types):
    offsets = [0, *itertools.accumulate(map(len, text.splitlines(keepends=True)))]
    for token in PARSER.parse(text):
        if token.type in types:
            start, end = (offsets[line] for line in token.map)
            yield end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())


@pytest.mark.parametrize("length", LENGTHS)
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.sampled_from(BLOCKS), max_size=12), st.integers(45, 150), st.data())
def test_code_and_tables_are_whole_or_cut_between_lines(length, blocks, max_size, data):
    text = "\n\n".join(blocks).replace("\n", data.draw(st.sampled_from(["\n", "\r\n", "\r"])))
    found = chunks(text, max_size, length=length, overlap=data.draw(st.sampled_from([0, 30])))
    edges = {edge for each in found for edge in (each.start, each.end)}
    for start, end in spans(text, ("fence", "code_block", "table_open")):
        inner = edges.intersection(range(start + 1, end))
        assert not inner or length(text[start:end]) > max_size
        for edge in inner:
            assert text[edge] in "\r\n" or text[:edge].rstrip(" ")[-1] in "\r\n"


@pytest.mark.parametrize("length", LENGTHS)
@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(BLOCKS), max_size=8), st.integers(130, 250))
def test_no_chunk_ends_with_a_heading(length, blocks, max_size):
    text = "".join(f"{block}\n\n" for block, _ in itertools.groupby(blocks)) + "The end."
    ends = {each.end for each in chunks(text, max_size, length=length)}
    assert not ends & {end for _, end in spans(text, ["heading_open"])}


def test_headings_are_the_titles_above_a_chunk():
    body = "\n\nSome words that fill a chunk.\n\n"
    titles = ["# The *Café* `API` #", "### [Deep](x.md)", "Set\nup\n---", "> ## Quoted", "# Next"]
    found = chunks(body + body.join(titles) + body + body, 55)
    assert [each.headings for each in found] == [
        (),
        ("The Café API",),
        ("The Café API", "Deep"),
        ("The Café API", "Set up"),
        ("The Café API", "Quoted"),
        ("Next",),
        ("Next",),
    ]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("front", ["---\n# A note\ntitle: Hours\n---", "+++\n# A note\na = 1\n+++"])
def test_front_matter_is_no_heading(start, front):
    found = chunks(
        f"{start}{front}\n\nWe open at nine every day.\n\n## Sunday\n\nWe are closed.", 35
    )
    assert [each.headings for each in found] == [(), (), ("Sunday",)]
    assert found[0].text == start + front


def test_what_only_looks_like_front_matter_or_a_heading():
    assert chunks("\ufeff# Title\n\nText.", 99)[0].headings == ("Title",)
    assert chunks("Some text.\n\n---\nTitle\n---\n\nMore text.", 21)[-1].headings == ("Title",)
    assert {each.headings for each in chunks(CODE, 30) + chunk("# Title\n\nText.")} == {()}


def test_the_size_comes_first_then_the_whole_block_then_the_heading():
    text = f"# Usage\n\n{CODE}"
    assert texts(text, len(text)) == [text]
    assert texts(text, len(CODE)) == ["# Usage", CODE]
    assert texts(text, len(CODE) - 1)[0].startswith("# Usage\n\n```python")
    assert texts("# Usage\n\nRun it once. Then wait a bit.", 30)[0] == "# Usage\n\nRun it once."


def test_a_cut_before_a_heading_beats_one_between_blocks():
    first, second = "Rain fell all day.\n\nSnow came next.", "## Pets\n\nDogs bark.\n\nCats sleep."
    assert texts(f"{first}\n\n{second}", 60) == [first, second]
    assert texts(f"{first}\n\n{second}", 60, overlap=25) == [first, second]


def test_list_items_stay_whole():
    items = ["- the first item, which is\n  wrapped", "- the second item, which is\n  wrapped"]
    assert texts("\n".join(items), 65) == items
