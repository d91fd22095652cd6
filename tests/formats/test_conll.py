import pytest
from shared_data import DATA, needs_data

from spacy_maxent.formats import FormatError, read_docs, read_records


def row(number, form, pos="X", misc="_"):
    return f"{number}\t{form}\t_\t{pos}\t{pos.lower()}\t_\t_\t_\t_\t{misc}\n"


def sentence(*forms, misc="_"):
    rows = [row(number, form) for number, form in enumerate(forms[:-1], 1)]
    return "".join(rows) + row(len(forms), forms[-1], misc=misc) + "\n"


def texts(path, **options):
    return [record.text for record in read_records(path, **options)]


@pytest.mark.parametrize("mark", ["# newpar", "# newdoc id = 1", "# newdoc_id = 1"])
def test_marks_end_records(write, mark):
    path = write("a.conllu", f"{mark}\n{sentence('a') * 12}{mark}\n{sentence('b')}")
    assert texts(path) == [" ".join("a" * 12), "b"]
    assert texts(path, paragraphs=False, sentences_per_record=11) == [" ".join("a" * 11), "a b"]


def test_spacing_is_the_files_own(write):
    text = (
        sentence("Hi", misc="SpaceAfter=No")
        + "# text = A,  b\n"
        + sentence("A", ",", "b", misc=r"Gloss=x|SpacesAfter=\s\n\u00A0")
        + sentence("好。")
        + sentence("はい")
    )
    [record] = read_records(write("a.conllu", text))
    assert record.text == "HiA,  b \n\u00a0好。はい"
    assert [record.text[start:end] for start, end in record.sents] == [
        "Hi",
        "A,  b",
        "好。",
        "はい",
    ]


def test_multiword_tokens_and_empty_nodes(write, nlp):
    text = (
        row("1-2", "zum", "_") + row(1, "zu", "ADP") + row(2, "dem", "DET") + row("2.1", "gone")
        + row("3-4", "it's", "_", "SpaceAfter=No") + row(3, "it", "PRON") + row(4, "'s", "AUX")
        + row(5, "!", "PUNCT") + row(6, "e-mail", "NOUN")
    )  # fmt: skip
    path = write("a.conllu", text)
    [gold], [own] = read_docs(nlp, path, gold_tokens=True), read_docs(nlp, path)
    assert gold.text == own.text == "zum it's! e-mail"
    assert [token.tag_ for token in gold] == ["adp_det", "pron", "aux", "punct", "noun"]
    assert [token.pos_ for token in gold] == ["ADP", "PRON", "AUX", "PUNCT", "NOUN"]
    assert [token.pos_ for token in own] == ["ADP", "PRON", "AUX", "PUNCT", "", "", ""]


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a.conllu", "# text = a\n1 a _ X\n", "line 2: expected CoNLL-U's 10 columns"),
        ("a.conllu", row(1, "a") + row(1, "b"), "line 2: expected word 2"),
        ("a.conllu", row(1, "a", "NN"), "line 1: 'NN' is not a universal"),
        ("a.conllu", row("1-2", "ab") + row(1, "a"), "line 2: the sentence lacks words"),
        ("a.iob", "a O\nb PER\n", "line 2: expected a word and then a tag"),
    ],
)
def test_faults_are_named(write, name, text, message):
    with pytest.raises(FormatError, match=message):
        texts(write(name, text))


@pytest.mark.parametrize(
    "layout", ["{word} {tag}", "{word}\t{tag}", "{word} NN I-NP {tag}", "{n}\t{word}\t{tag}\t-\t-"]
)
@pytest.mark.parametrize(
    "tags",
    ["B-PER I-PER B-PER O B-LOC", "I-PER I-PER B-PER O I-LOC", "B-PER L-PER U-PER O S-LOC"],
)
def test_entity_layouts_and_schemes(write, nlp, layout, tags):
    pairs = enumerate(zip(["Ann", "Lee", "Bo", "#", "Rome"], tags.split(), strict=True), 1)
    lines = "".join(layout.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in pairs)
    path = write("a.iob", f"-DOCSTART- -X- O O\n\n# sent_id = 1\n{lines}\n{lines}")
    [doc] = read_docs(nlp, path, gold_tokens=True)
    assert [s.text for s in doc.sents] == ["Ann Lee Bo # Rome"] * 2
    expected = [("Ann Lee", "PER"), ("Bo", "PER"), ("Rome", "LOC")]
    assert [(span.text, span.label_) for span in doc.ents] == expected * 2


ENTITY_FILES = {
    "nested after": "1\tAnn\tB-PER\tB-LOC\n2\tLee\tI-PER\tO\n3\tsings\tO\tO\n",
    "notes after": "1\tAnn\tB-PER\tO\t-\n2\tLee\tI-PER\tO\t-\n3\tsings\tO\tB-ORG\t-\n",
    "chunks before": "Ann NNP B-NP B-PER\nLee NNP I-NP I-PER\nsings VBZ B-VP O\n",
    "no chunks before": "Ann NNP O B-PER\nLee NNP O I-PER\nsings VBZ O O\n",
    "on both sides": "Ann NE B-NC B-PER B-LOC\nLee NE I-NC I-PER O\nsings V B-VC O O\n",
    "spaCy's": "Ann|NNP|B-PER Lee|NNP|I-PER sings|VBZ|O\n",
    "spaCy's without tags": "Ann|B-PER Lee|I-PER sings|O\n",
    "comment with tabs": "#\tsource\t[2020-01-01]\n1\tAnn\tB-PER\n2\tLee\tI-PER\n3\tsings\tO\n",
}


@pytest.mark.parametrize("name", ENTITY_FILES)
def test_the_column_of_outer_entities_is_read(write, name):
    [record] = read_records(write("a.iob", ENTITY_FILES[name]))
    assert (record.text, record.entities) == ("Ann Lee sings", [(0, 7, "PER")])


def test_a_sentence_without_outer_entities_has_none(write):
    for text in ["1\tIt\tO\tB-ORG\n2\trains\tO\tO\n", "It PRP B-NP O\nrains VBZ B-VP O\n"]:
        assert next(read_records(write("a.iob", text))).entities == []


def test_a_mark_ends_a_sentence_without_an_empty_line(write):
    path = write("a.iob", "-DOCSTART- O\nAnn B-PER\nsings O\n-DOCSTART- O\nRome B-LOC\n")
    assert texts(path) == ["Ann sings", "Rome"]


def test_a_line_break_outranks_the_text_comment(write):
    rows = row(1, "A") + row(2, ",") + row(3, "b", misc=r"SpacesAfter=\n") + row(4, "c")
    assert texts(write("a.conllu", "# text = A,  b c\n" + rows)) == ["A,  b\nc"]


def test_an_entity_inside_a_token_is_unknown_not_outside(write, nlp):
    [doc] = read_docs(nlp, write("a.iob", "# text = in Romeish\nin O\nRome B-LOC\nish O\n"))
    assert [(token.text, token.ent_iob_) for token in doc] == [("in", "O"), ("Romeish", "")]


@needs_data
def test_the_english_web_treebank():
    records = list(read_records(DATA / "ud" / "en_ewt-test.conllu.xz"))
    assert len(records) == 854
    assert sum(len(record.sents) for record in records) == 2077
    assert sum(len(record.words) for record in records) == 25_094
