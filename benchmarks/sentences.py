"""The sentencizer beside every splitter that a spaCy user could install.

Boundary F1 leaves out the end of each input. The peers need pysbd, nltk with its Punkt data,
blingfire, nupunkt, sentencex and en_core_web_sm.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate

import spacy
from spacy.language import Language
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

from scripts.sentence_models import recipes
from scripts.sentence_models.passages import Passage, blank, read_passages
from spacy_maxent.formats import read_docs

from .harness import DATA, OURS, ROOT, Row, timed

Splitter = Callable[[str], list[str]]
F1 = "Boundary F1"
NAME = "maxent_sentencizer"


def boundaries(sentences: list[str]) -> set[int]:
    """As counts of the characters before them, without whitespace, which peers drop or change."""
    ends = list(accumulate(len("".join(sentence.split())) for sentence in sentences))
    return set(ends) - {0, *ends[-1:]}


def f1(split: Splitter, passages: list[Passage]) -> float:
    right = total = 0
    for passage in passages:
        gold, found = boundaries(passage), boundaries(split("".join(passage)))
        right += len(gold & found)
        total += len(gold) + len(found)
    return 200 * right / total


def splitter(nlp: Language) -> Splitter:
    return lambda text: [sentence.text for sentence in nlp(text).sents]


def pipeline(factory: str, lang: str = "en", model: object = None, **config: object) -> Language:
    nlp = blank(lang)
    component = nlp.add_pipe(factory, config=config)
    if model is not None:
        component.model = component.restore(model.to_state())
    return nlp


def english_peers() -> dict[str, Splitter]:
    import blingfire
    import nltk
    import nupunkt
    import pysbd
    import sentencex

    others = ["tagger", "attribute_ruler", "lemmatizer", "ner"]
    senter = spacy.load("en_core_web_sm", exclude=[*others, "parser", "tok2vec"])
    senter.enable_pipe("senter")
    return {
        "sentencizer": splitter(pipeline("sentencizer")),
        "senter": splitter(senter),
        "parser": splitter(spacy.load("en_core_web_sm", exclude=others)),
        "pysbd": pysbd.Segmenter(language="en", clean=False).segment,
        "Punkt": nltk.sent_tokenize,
        "blingfire": lambda text: blingfire.text_to_sentences(text).split("\n"),
        "nupunkt": nupunkt.sent_tokenize,
        "sentencex": lambda text: list(sentencex.segment("en", text)),
    }


def trained_on_ewt(step: int) -> Iterator[Row]:
    train = list(read_docs(blank("en"), DATA / "ud/en_ewt-train.conllu.xz"))[::step]
    test = read_passages(DATA / "ud/en_ewt-test.conllu.xz")[::step]
    pipeline(NAME).get_pipe(NAME).fit(train[:50])  # compiles
    systems = {
        OURS: pipeline(NAME),
        "classic preset": pipeline(NAME, templates="classic"),
        "senter, 5 epochs": pipeline("senter"),
        "sentencizer": pipeline("sentencizer"),
    }

    def train_senter(nlp: Language) -> None:
        fix_random_seed(0)
        examples = [Example(nlp.make_doc(doc.text), doc) for doc in train]
        optimizer = nlp.initialize(lambda: examples)
        for batch in minibatch(examples * 5, 16):
            nlp.update(batch, sgd=optimizer, drop=0.1)

    seconds = {
        OURS: timed(partial(systems[OURS].get_pipe(NAME).fit, train))[1],
        "senter, 5 epochs": timed(partial(train_senter, systems["senter, 5 epochs"]))[1],
    }
    systems["classic preset"].get_pipe(NAME).fit(train)
    scores = {name: f1(splitter(nlp), test) for name, nlp in systems.items()}
    yield Row("Trained on EWT alone", "Boundary F1, EWT test", scores)
    yield Row("Trained on EWT alone", "Training, s", seconds, is_cost=True)


def english(step: int, peers: dict[str, Splitter]) -> Iterator[Row]:
    bundled = pipeline(NAME)
    cases = [
        ("Web (EWT test)", bundled, read_passages(DATA / "ud/en_ewt-test.conllu.xz")),
        ("Biomedical (CRAFT test)", bundled, read_passages(DATA / "sbd/en_craft-test.jsonl.xz")),
        ("Requirements (CTeTex)", bundled, read_passages(DATA / "ud/en_ctetex-test.conllu.xz")),
    ]
    # The bundled model has seen these two, so each is scored by a model built without it, on the
    # half of its documents that was not used in tuning.
    for domain in ("news", "legal"):
        nlp = pipeline(NAME, model=recipes.english_model(DATA, without=[domain]))
        passages = read_passages(DATA / recipes.ENGLISH[domain][0])[1::2]
        cases.append((f"{domain.title()}, domain held out", nlp, passages))
        if domain == "news":
            stopped = [recipes.punctuated_only(passage) for passage in passages]
            cases.append(("The same news, sentences with a stop only", nlp, stopped))
    for case, nlp, passages in cases:
        systems = {OURS: splitter(nlp), **peers}
        yield Row(F1, case, {name: f1(split, passages[::step]) for name, split in systems.items()})

    lines = (ROOT / "tests/sentences/en_hard_cases.jsonl").read_text("utf8").strip().split("\n")
    hard = [json.loads(line) for line in lines]
    right = {
        name: sum(boundaries(split(case["text"])) == boundaries(case["sents"]) for case in hard)
        for name, split in {OURS: splitter(bundled), **peers}.items()
    }
    yield Row(F1, "Hard cases, right of 100", right, digits=0)


def other_languages(step: int) -> Iterator[Row]:
    import sentencex

    cases = [(lang, lang, None) for lang in recipes.TREEBANKS]
    for lang in ("ru", "sv"):
        cases.append(
            (f"{lang}, left out of training", lang, recipes.multilingual_model(DATA, [lang]))
        )
    for case, lang, model in cases:
        file = f"{recipes.TREEBANKS[lang].split('-')[0]}-test.conllu.xz"
        passages = read_passages(DATA / "ud" / file, paragraphs=False)[::step]
        systems = {
            OURS: splitter(pipeline(NAME, lang, model)),
            "sentencizer": splitter(pipeline("sentencizer", lang)),
            "sentencex": lambda text, lang=lang: list(sentencex.segment(lang, text)),
        }
        scores = {name: f1(split, passages) for name, split in systems.items()}
        stopped = [recipes.punctuated_only(passage) for passage in passages]
        scores |= {f"{name}, stops only": f1(split, stopped) for name, split in systems.items()}
        yield Row("Boundary F1, UD test, ten sentences an input", case, scores)


def speed(step: int, peers: dict[str, Splitter]) -> Iterator[Row]:
    from spacy_maxent.formats import read_records

    articles = [row.text for row in read_records(DATA / "textcat/bbc-train.jsonl.xz")][:: 2 * step]
    queries = [row.text for row in read_records(DATA / "textcat/banking77-test.jsonl.xz")][::step]
    paragraphs = ["".join(p) for p in read_passages(DATA / "ud/en_ewt-test.conllu.xz")][::step]
    table = "On Docs, ns per token"
    for case, texts, batched in [
        ("News articles, pipe", articles, True),
        ("EWT paragraphs, pipe", paragraphs, True),
        ("Short queries, one call each", queries, False),
    ]:
        first, best = {}, {}
        for name, factory in [(OURS, NAME), ("sentencizer", "sentencizer")]:
            nlp = pipeline(factory)
            nlp("Loads the model. And compiles.")
            times = []
            for _ in range(4):
                docs = list(map(nlp.make_doc, texts))
                run = nlp.pipe(docs) if batched else map(nlp, docs)
                times.append(timed(partial(list, run))[1] * 1e9 / sum(map(len, docs)))
            first[name], best[name] = times[0], min(times)
        yield Row(table, case, best, digits=0, is_cost=True)
        yield Row(table, f"{case}, first pass", first, digits=0, is_cost=True)

    texts = articles[::5]
    systems = {OURS: splitter(pipeline(NAME)), **peers}
    costs = {}
    for name, split in systems.items():
        split("Loads the model. And compiles.")
        costs[name] = timed(partial(list, map(split, texts)))[1] * 1e3 / len(texts)
    yield Row("From raw text, ms per article", "News", costs, digits=2, is_cost=True)


def run(size: str) -> Iterator[Row]:
    step, peers = 1 if size == "full" else 20, english_peers()
    yield from trained_on_ewt(step)
    yield from english(step, peers)
    yield from other_languages(step)
    yield from speed(step, peers)
