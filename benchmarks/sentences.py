"""The sentencizer's accuracy beside every splitter that a spaCy user could install.

Boundary F1 leaves out the end of each input. The peers need pysbd, nltk with its Punkt data,
blingfire, nupunkt, sentencex and en_core_web_sm.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, batched

import spacy
from spacy.language import Language
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

from scripts.sentence_models import recipes
from scripts.sentence_models.passages import (
    Passage,
    blank,
    is_one_sentence,
    own_passages,
    read_news,
    read_passages,
    read_treebank,
)
from spacy_maxent.formats import read_docs, read_records
from spacy_maxent.splitting import blank_pipeline, split, split_stream

from .harness import DATA, OURS, ROOT, Row, timed

Splitter = Callable[[str], list[str]]
F1 = "Boundary F1"
NAME = "maxent_sentencizer"
# One model is built without all of these, which are of several families and scripts.
LEFT_OUT = ("cs", "el", "fi", "he", "hi", "hy", "id", "ru", "sv", "tr")


def boundaries(sentences: list[str]) -> set[int]:
    """As counts of the characters before them, without whitespace, which peers drop or change."""
    ends = list(accumulate(len("".join(sentence.split())) for sentence in sentences))
    return set(ends) - {0, *ends[-1:]}


def f1(system: Splitter, passages: list[Passage]) -> float:
    right = total = 0
    for passage in passages:
        gold, found = boundaries(passage), boundaries(system("".join(passage)))
        right += len(gold & found)
        total += len(gold) + len(found)
    return 200 * right / total


def splitter(nlp: Language) -> Splitter:
    return lambda text: [sentence.text for sentence in nlp(text).sents]


def pipeline(factory: str, lang: str = "en", model: object = None, **config: object) -> Language:
    nlp = blank_pipeline(lang)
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
        yield Row(F1, case, {name: f1(one, passages[::step]) for name, one in systems.items()})

    lines = (ROOT / "tests/sentences/en_hard_cases.jsonl").read_text("utf8").strip().split("\n")
    hard = [json.loads(line) for line in lines]
    right = {
        name: sum(boundaries(system(case["text"])) == boundaries(case["sents"]) for case in hard)
        for name, system in {OURS: splitter(bundled), **peers}.items()
    }
    yield Row(F1, "Hard cases, right of 100", right, digits=0)


def field_cases() -> Iterator[Row]:
    lines = (ROOT / "tests/sentences/field_cases.jsonl").read_text("utf8").strip().split("\n")
    cases = [json.loads(line) for line in lines]
    right = sum(split(case["text"], case["lang"]) == case["sents"] for case in cases)
    yield Row(F1, f"Field cases, right of {len(cases)}", {OURS: right}, digits=0)


def language_systems(lang: str) -> dict[str, Splitter]:
    import sentencex

    return {
        OURS: partial(split, lang=lang),
        "sentencizer": splitter(pipeline("sentencizer", lang)),
        "sentencex": lambda text: list(sentencex.segment(lang, text)),
    }


def other_languages(step: int) -> Iterator[Row]:
    left_out = recipes.multilingual_model(DATA, LEFT_OUT) if step == 1 else None
    for lang in recipes.news_languages(DATA)[::step]:
        systems, articles = language_systems(lang), read_news(DATA, lang, "test")
        scores = {name: f1(system, articles) for name, system in systems.items()}
        single = [[text for text in article if is_one_sentence(text)] for article in articles]
        scores |= {f"{name}, single": f1(system, single) for name, system in systems.items()}
        if left_out and lang in LEFT_OUT:
            scores["left out"] = f1(splitter(pipeline(NAME, lang, left_out)), articles)
        yield Row("Boundary F1, news, articles held out", lang, scores)
        if lang in recipes.TREEBANKS:
            passages = read_treebank(DATA, f"{recipes.TREEBANKS[lang].split('-')[0]}-test")
            scores = {name: f1(system, passages) for name, system in systems.items()}
            if lang != "th":
                stopped = [recipes.punctuated_only(passage) for passage in passages]
                scores |= {
                    f"{name}, stops": f1(system, stopped) for name, system in systems.items()
                }
            yield Row("Boundary F1, UD test, ten sentences an input", lang, scores)


def streams(step: int) -> Iterator[Row]:
    """How often a stream of four characters at a time differs from the whole text."""
    sets = {
        "News": [row.text for row in read_records(DATA / "textcat/bbc-test.jsonl.xz")][:40],
        "Newsgroups": [row.text for row in read_records(DATA / "textcat/20news-test.jsonl.xz")][
            :40
        ],
        "Web (EWT)": list(map("".join, read_passages(DATA / "ud/en_ewt-test.conllu.xz"))),
        "Laid-out documents": list(map("".join, own_passages("documents"))),
    }
    for case, texts in sets.items():
        different = total = 0
        for text in texts[::step]:
            whole = boundaries(split(text))
            streamed = boundaries(list(split_stream(map("".join, batched(text, 4, strict=False)))))
            different, total = different + len(whole ^ streamed), total + len(whole)
        values = {"boundaries": total, "that differ": different}
        yield Row("Streams beside whole texts", case, values, digits=0)


def run(size: str) -> Iterator[Row]:
    step = 1 if size == "full" else 20
    yield from trained_on_ewt(step)
    yield from english(step, english_peers())
    yield from field_cases()
    yield from other_languages(step)
    yield from streams(step)
