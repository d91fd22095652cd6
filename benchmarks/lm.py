"""The count-based language models against KenLM. `lmplz` and `build_binary` must be on PATH."""

import lzma
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from .harness import DATA, OURS, Row, best_time, run_command, timed

KENLM = "KenLM"
# What lmplz may use for sorting. Its default, 80% of the machine, is slower and far larger.
LMPLZ_MEMORY = {"ptb": "200M", "brown": "200M", "novels": "1G"}
SENTENCES_PER_DOCUMENT = 50
TRAIN_AND_SAVE = """
import sys, spacy
nlp = spacy.blank("en")
with open(sys.argv[1], encoding="utf-8") as lines:
    nlp.add_pipe("ngram_lm").fit_lines(lines)
nlp.to_disk(sys.argv[2])
"""


def read_lines(name: str, split: str, size: str) -> list[str]:
    """lmplz refuses a literal <unk>, so every system gets an ordinary word in its place."""
    text = lzma.decompress((DATA / "lm" / f"{name}-{split}.txt.xz").read_bytes()).decode()
    return text.replace("<unk>", "UNK").splitlines()[: 1000 if size == "smoke" else None]


def new_lm(**config: Any) -> Any:
    return spacy.blank("en").add_pipe("ngram_lm", config=config)


def as_docs(lm: Any, lines: list[str], sentences_per_doc: int = 1) -> list[Doc]:
    docs = []
    for start in range(0, len(lines), sentences_per_doc):
        sentences = [line.split() for line in lines[start : start + sentences_per_doc]]
        starts = [i == 0 for words in sentences for i in range(len(words))]
        docs.append(Doc(lm.vocab, sum(sentences, []), sent_starts=starts))
    return docs


def perplexity(lm: Any, lines: list[str]) -> float:
    return lm.score(Example(doc, doc) for doc in lm.pipe(as_docs(lm, lines)))["perplexity"]


def run(size: str) -> Iterator[Row]:
    has_peer = shutil.which("lmplz") and shutil.which("build_binary")
    if not has_peer:
        print("lmplz and build_binary are not on PATH, so KenLM is left out.", file=sys.stderr)
    yield from _methods(size)
    for name in ("ptb",) if size == "smoke" else LMPLZ_MEMORY:
        with tempfile.TemporaryDirectory() as folder:
            text = Path(folder) / "train.txt"
            text.write_text("\n".join(read_lines(name, "train", size)) + "\n", encoding="utf-8")
            for order in (3, 5):
                yield from _compare(name, order, text, read_lines(name, "test", size), has_peer)


def _methods(size: str) -> Iterator[Row]:
    train, test = (read_lines("ptb", split, size) for split in ("train", "test"))
    table = "ptb 3-gram perplexity by smoothing"
    for name in ("kneser_ney", "katz", "interpolation", "witten_bell", "backoff", "lidstone"):
        lm = new_lm(order=3, smoothing=name).fit_lines(train)
        yield Row(table, name, {OURS: perplexity(lm, test)}, 2)
    lm = new_lm(order=3, smoothing="katz", prune=[0, 0, 1]).fit_lines(train)
    yield Row(table, "katz, without 3-grams seen once", {OURS: perplexity(lm, test)}, 2)


def _compare(name: str, order: int, text: Path, test: list[str], has_peer: Any) -> Iterator[Row]:
    case, arpa, binary = f"{name} {order}-gram", text.with_suffix(".arpa"), text.with_suffix(".bin")

    def row(table: str, ours: float, theirs: Any, digits: int = 2, is_cost: bool = True) -> Row:
        values = {OURS: ours, KENLM: theirs()} if has_peer else {OURS: ours}
        return Row(table, case, values, digits, is_cost)

    if has_peer:
        import kenlm

        options = ["-S", LMPLZ_MEMORY[name], "-T", text.parent, "--discount_fallback"]
        steps = [
            run_command(["lmplz", "-o", order, *options, "--text", text, "--arpa", arpa]),
            run_command(["build_binary", arpa, binary]),
        ]
        peer_seconds, peer_peak = sum(step[0] for step in steps), max(step[1] for step in steps)
        peer, peer_opening = timed(lambda: kenlm.Model(str(binary)))
    lm = new_lm(order=order)
    with text.open(encoding="utf-8") as lines:
        seconds = timed(lambda: lm.fit_lines(lines))[1]
    yield row("Perplexity", perplexity(lm, test), lambda: _peer_perplexity(peer, test), 3, False)
    if has_peer and name != "novels":
        imported = perplexity(new_lm().from_arpa(arpa), test)
        lm.to_arpa(arpa)
        exported = _peer_perplexity(kenlm.Model(str(arpa)), test)
        yield Row(
            "Perplexity, from the other's ARPA file", case, {OURS: imported, KENLM: exported}, 3
        )
    if order < 5 or name == "brown":
        return

    saved = text.with_name("pipeline")
    yield row("Tokenized file to model, s", seconds, lambda: peer_seconds)
    seconds, peak = run_command([sys.executable, "-c", TRAIN_AND_SAVE, text, saved])
    yield row(
        "The same in a new process, with imports and saving, s", seconds, lambda: peer_seconds
    )
    yield row("Peak memory of that process, MB", peak, lambda: peer_peak, 0)
    file_size = sum(file.stat().st_size for file in (saved / "ngram_lm").iterdir())
    yield row("Saved model, MB", file_size / 1e6, lambda: binary.stat().st_size / 1e6, 0)
    opening = timed(lambda: lm.from_disk(saved / "ngram_lm"))[1]
    yield row("Opening it, s", opening, lambda: peer_opening)
    yield from _scoring(case, lm, peer if has_peer else None, test)


def _peer_perplexity(peer: Any, lines: list[str]) -> float:
    return 10 ** -(sum(map(peer.score, lines)) / sum(len(line.split()) + 1 for line in lines))


def _scoring(case: str, lm: Any, peer: Any, lines: list[str]) -> Iterator[Row]:
    sentences, documents = as_docs(lm, lines), as_docs(lm, lines, SENTENCES_PER_DOCUMENT)
    tokens = sum(map(len, sentences))

    def nanoseconds(function: Any, docs: Any) -> float:
        return best_time(lambda: list(function(docs)), 5) / tokens * 1e9

    def piped(docs: list[Doc]) -> Iterator[float]:
        return (doc._.perplexity for doc in lm.pipe(docs))

    def called(docs: list[Doc]) -> Iterator[float]:
        return (lm(doc)._.perplexity for doc in docs)

    def peer_on_sentences(docs: list[Doc]) -> Iterator[float]:
        for doc in docs:
            yield 10 ** -(peer.score(" ".join([token.text for token in doc])) / (len(doc) + 1))

    def peer_on_documents(docs: list[Doc]) -> Iterator[float]:
        for doc in docs:
            texts = [" ".join([token.text for token in sentence]) for sentence in doc.sents]
            yield 10 ** -(sum(map(peer.score, texts)) / (len(doc) + len(texts)))

    on_strings = peer and nanoseconds(lambda texts: map(peer.score, texts), lines)
    for label, ours, theirs, docs in [
        ("sentences, pipe", piped, peer_on_sentences, sentences),
        ("sentences, one call each", called, peer_on_sentences, sentences),
        ("documents, pipe", piped, peer_on_documents, documents),
    ]:
        values = {OURS: nanoseconds(ours, docs)}
        on_docs = {KENLM: nanoseconds(theirs, docs)} if peer else {}
        yield Row("Scoring Docs, ns per token", f"{case}, {label}", values | on_docs, 0, True)
        if peer and ours is piped:
            table = "Our Docs against KenLM on ready-made strings, ns per token"
            yield Row(table, f"{case}, {label}", values | {KENLM: on_strings}, 0, True)
