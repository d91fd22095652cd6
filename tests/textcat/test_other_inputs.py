import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import spacy
from made_up_tickets import TEAMS, new_textcat, reloaded, tickets

# The encoder knows words that no training text has.
SYNONYMS = {"billing": "overpaid", "delivery": "postman", "account": "signin"}
ENCODED = Counter()


@spacy.registry.misc("tests.Topics.v1")
def make_encoder(sign: int = 1):
    meanings = [{*TEAMS[team].split(), SYNONYMS[team]} for team in TEAMS]

    def encoder(texts):
        ENCODED.update(texts)
        return [[sign * len(own & set(text.split())) for own in meanings] + [1] for text in texts]

    return encoder


def adds_up(why):
    totals = [
        sum(part.weight for part in own) for own in (why.features, why.words + why.doc_features)
    ]
    return totals == pytest.approx([why.score - why.intercept] * 2, abs=1e-4)


@pytest.mark.parametrize("multilabel", [False, True])
def test_an_encoder_joins_the_ngrams(multilabel, tmp_path):
    texts, labels = tickets(90)
    textcat = new_textcat(encoder={"@misc": "tests.Topics.v1"}, multilabel=multilabel)
    ENCODED.clear()
    textcat.cross_validate(texts * 2, labels * 2, fit=True)
    assert {ENCODED[text] for text in texts} == {1}
    loaded = reloaded(textcat, tmp_path)
    found = loaded.predict(f"help with my {word}" for word in SYNONYMS.values())
    assert [max(own.cats, key=own.cats.get) for own in found] == list(SYNONYMS)
    assert loaded.predict([" "])[0].labels == []
    why = loaded.explain("help with my postman", "delivery")
    assert adds_up(why)
    assert why.encoder == why.features[0].weight > 0
    assert why.probability == pytest.approx(found[1].cats["delivery"], abs=1e-6)


def test_a_model_refuses_another_encoder(tmp_path):
    textcat = new_textcat(encoder={"@misc": "tests.Topics.v1"}).fit(*tickets(30))
    with pytest.raises(ValueError, match=r"tests\.Topics\.v1.* gives other vectors"):
        reloaded(textcat, tmp_path, encoder={"@misc": "tests.Topics.v1", "sign": -1})
    with pytest.raises(ValueError, match="`encoder` is not set"):
        new_textcat().from_bytes(textcat.to_bytes())


def test_an_encoder_must_give_a_row_for_each_text():
    spacy.registry.misc.register("tests.Flat.v1", func=lambda: lambda texts: np.ones(len(texts)))
    with pytest.raises(ValueError, match="a row of finite numbers"):
        new_textcat(encoder={"@misc": "tests.Flat.v1"}).fit(*tickets(30))


def test_torch_is_not_imported_by_us():
    code = (
        "import sys; sys.modules['torch'] = sys.modules['sentence_transformers'] = None\n"
        "import spacy, spacy_maxent.factories, spacy_maxent.textcat.training\n"
        "encoder = {'@misc': 'spacy_maxent.SentenceTransformer.v1', 'name': 'any'}\n"
        "spacy.blank('en').add_pipe('maxent_textcat', config={'encoder': encoder}).encoder(['a'])"
    )
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "pip install 'spacy-maxent[embeddings]'" in error.splitlines()[-1]


@pytest.fixture(scope="module")
def by_columns():
    """The texts say nothing: the channel and the amount decide."""
    rng, (texts, _) = random.Random(0), tickets(300, vague=1)
    columns = {
        "channel": rng.choices(["Phone", "web", ""], k=300),
        "amount": [f"{10 ** rng.uniform(0, 4):.2f}" for _ in texts],
        "customer": [f"jane{row}@example.com" for row in range(300)],
    }
    labels = [
        "calls" if channel == "Phone" else "large" if float(amount) > 100 else "small"
        for channel, amount in zip(columns["channel"], columns["amount"], strict=True)
    ]
    return new_textcat().fit(texts, labels, columns=columns)


def test_categories_and_numbers_decide_where_the_text_does_not(by_columns, tmp_path):
    textcat = reloaded(by_columns, tmp_path)
    assert textcat.columns == ("channel", "amount", "customer")
    assert b"jane" not in textcat.to_bytes()
    columns = {"channel": ["phone", None, "fax"], "amount": [None, 2500, "3.5"]}
    columns |= {"customer": [float("nan")] * 3, "unused": [1, 2, 3]}
    found = textcat.predict(["please help"] * 3, columns=columns)
    assert [own.labels for own in found] == [["calls"], ["large"], ["small"]]

    cells = {name: column[0] for name, column in columns.items()}
    doc = textcat.nlp.make_doc("please help")
    doc._.columns = cells
    assert textcat.nlp(doc).cats == found[0].cats
    assert textcat.predict([doc.text], columns=[cells]) == found[:1]
    why = textcat.explain(doc.text, columns=cells)
    assert adds_up(why)
    assert why.features[0].name == "channel=phone"


def test_tables_are_columns(by_columns):
    pandas, pyarrow = map(pytest.importorskip, ("pandas", "pyarrow"))
    columns = {"channel": ["web", None], "amount": [None, 12], "customer": ["", ""]}
    expected = by_columns.predict(["help", "why"], columns=columns)
    for table in (pandas.DataFrame(columns), pyarrow.table(columns)):
        assert by_columns.predict(["help", "why"], columns=table) == expected


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (None, "needs the column 'channel'"),
        ({"channel": ["web"], "customer": [""]}, "needs the column 'amount'"),
        ({"channel": [], "amount": [], "customer": []}, "too short"),
        ({"channel": ["web"], "amount": [], "customer": [""]}, "a cell for each text"),
        ({"channel": "web"}, "a cell for each text"),
    ],
)
def test_a_missing_column_is_an_error(by_columns, columns, message):
    with pytest.raises(ValueError, match=message):
        by_columns.predict(["help"], columns=columns)
