"""The two large examples learn what small made-up corpora have to teach."""

import itertools
import runpy

import pytest
from shared_data import ROOT


def example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


def test_translation_learns_word_order_and_fertility(tmp_path):
    pytest.importorskip("sacrebleu")
    nouns = {"cat": "chat", "dog": "chien", "book": "livre", "potato": "pomme terre"}
    adjectives = {"red": "rouge", "black": "noir", "green": "vert", "": ""}
    openings = {"we see": "nous voyons", "they want": "ils veulent", "we want": "nous voulons"}
    words = itertools.product(openings.items(), adjectives.items(), nouns.items())
    lines = [f"{a} the {b} {c} .\t{x} le {z} {y} .\n" for (a, x), (b, y), (c, z) in words]
    train, test = tmp_path / "train.tsv", tmp_path / "test.tsv"
    train.write_text("".join(line for number, line in enumerate(lines) if number % 9) * 8)
    test.write_text("".join(lines[::9]))
    translation = example("translation")
    _, scores = translation["evaluate"](train, test)
    assert scores["word by word"] < 70 < 90 < scores["channel"] <= scores["channel with context"]

    # English "the" is "la" before "house" and "le" before "cat".
    pairs = [(("the", "house"), ("la", "maison")), (("the", "cat"), ("le", "chat"))] * 100
    context = translation["ContextModel"](pairs, translation["Channel"](pairs))
    assert context.gain(("the", "cat"), 0, ("le",)) > 0 > context.gain(("the", "cat"), 0, ("la",))


def test_the_parser_attaches_a_phrase_by_its_words(tmp_path):
    def trees(nouns):
        for noun, word in itertools.product(nouns, ["of", "with"]):
            thing, pp = f"(NP (DT the) (NN {noun}))", f"(PP-LOC (IN {word}) (NP (NNS mice)))"
            rest = f"(NP {thing} {pp})" if word == "of" else f"{thing} (NP (-NONE- *)) {pp}"
            yield f"( (S (NP-SBJ (PRP We)) (VP (VBD saw) {rest}) (. .)) )\n"

    train, test = tmp_path / "train.txt", tmp_path / "test.txt"
    train.write_text("".join(trees(["gene", "cell", "tail"])) * 5)
    test.write_text("".join(trees(["brain"])))
    parser = example("parser")
    _, scores = parser["evaluate"](train, test)
    # The plain grammar gives both sentences one tree, so it misses one of the 13 brackets.
    assert scores == {"plain grammar": pytest.approx(200 * 12 / 25), "log-linear": 100}
    [_, (_, tags, tree)] = parser["read"](test)
    phrases = [("S", 0, 6), ("NP", 0, 1), ("VP", 1, 6), ("NP", 2, 4), ("PP", 4, 6), ("NP", 5, 6)]
    assert sorted(parser["brackets"](tree, tags)) == sorted(phrases)
