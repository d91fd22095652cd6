"""The count-based language model against KenLM: scoring speed first, then training.

KenLM's `lmplz` and `build_binary` must be on PATH.
"""

import lzma
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc
lazy import kenlm

from .harness import DATA, OURS, Row, best_time, timed

KENLM = "KenLM"
SENTENCES_PER_DOCUMENT = 50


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


def perplexity(model: Any, lines: list[str]) -> float:
    """Under our component, or under a KenLM model."""
    if hasattr(model, "predict_lines"):
        total = sum(answer.log10_prob for answer in model.predict_lines(lines))
    else:
        total = sum(map(model.score, lines))
    return 10 ** -(total / sum(len(line.split()) + 1 for line in lines))


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def has_kenlm() -> bool:
    if not (found := bool(shutil.which("lmplz") and shutil.which("build_binary"))):
        print("lmplz and build_binary are not on PATH, so KenLM is left out.", file=sys.stderr)
    return found


def kenlm_commands(text: Path, order: int, memory: str) -> list[list[Any]]:
    """They write an .arpa and a .bin file beside the text.

    By default lmplz sorts in 80% of the machine's memory, which is slower than in less.
    """
    arpa, options = text.with_suffix(".arpa"), ["-T", text.parent, "--discount_fallback"]
    return [
        ["lmplz", "-o", str(order), "-S", memory, *options, "--text", text, "--arpa", arpa],
        ["build_binary", arpa, text.with_suffix(".bin")],
    ]


def train_kenlm(text: Path, order: int, memory: str = "200M") -> None:
    for command in kenlm_commands(text, order, memory):
        subprocess.run(command, check=True, capture_output=True)


def run(size: str) -> Iterator[Row]:
    has_peer = has_kenlm()
    for name in ("ptb",) if size == "smoke" else ("novels", "ptb"):
        with tempfile.TemporaryDirectory() as folder:
            text = write_lines(Path(folder) / "train.txt", read_lines(name, "train", size))
            dev, test = (read_lines(name, split, size) for split in ("dev", "test"))
            yield from _compare(name, text, dev, test, has_peer)


def _compare(
    name: str, text: Path, dev: list[str], test: list[str], has_peer: bool
) -> Iterator[Row]:
    case, binary, saved = f"{name} 5-gram", text.with_suffix(".bin"), text.with_name("lm")

    def row(table: str, ours: float, theirs: Any, digits: int = 2, is_cost: bool = True) -> Row:
        values = {OURS: ours, KENLM: theirs()} if has_peer else {OURS: ours}
        return Row(table, case, values, digits, is_cost)

    lm = new_lm().fit_lines(dev[:100])  # compiles
    with text.open(encoding="utf-8") as lines:
        training = timed(lambda: lm.fit_lines(lines).to_disk(saved))[1]
    lm = new_lm()
    opening, peer = timed(lambda: lm.from_disk(saved))[1], None
    if has_peer:
        peer_training = timed(lambda: train_kenlm(text, 5, "1G" if name == "novels" else "200M"))[1]
        peer, peer_opening = timed(lambda: kenlm.Model(str(binary)))
    yield from _on_lines(case, lm, peer, dev, test)
    yield from _one_call(case, lm, test)
    yield from _on_docs(case, lm, peer, test)
    yield row("Perplexity", perplexity(lm, test), lambda: perplexity(peer, test), 3, False)
    yield row("Tokenized file to saved model, s", training, lambda: peer_training)
    file_size = (saved / "model.maxent").stat().st_size
    yield row("Saved model, MB", file_size / 1e6, lambda: binary.stat().st_size / 1e6, 0)
    yield row("Opening it, s", opening, lambda: peer_opening)


def _on_lines(case: str, lm: Any, peer: Any, dev: list[str], test: list[str]) -> Iterator[Row]:
    systems = {OURS: lm.predict_lines}
    if peer:
        systems[KENLM] = lambda lines: list(map(peer.score, lines))
    for label, lines in [("first pass", dev), ("new text after it", test), ("that again", test)]:
        tokens = sum(len(line.split()) for line in lines)
        values = {key: timed(partial(f, lines))[1] / tokens * 1e9 for key, f in systems.items()}
        yield Row("Scoring tokenized lines, ns per token", f"{case}, {label}", values, 0, True)


def _one_call(case: str, lm: Any, lines: list[str]) -> Iterator[Row]:
    stock = spacy.blank("en")
    stock.add_pipe("sentencizer")
    short = [line.strip() for line in lines if 5 <= len(line.split()) <= 15]
    warm_up, texts = short[: len(short) // 2], short[len(short) // 2 :]
    values = {}
    calls: dict[str, Any] = {OURS: lambda text: lm.predict([text]), "spaCy's sentencizer": stock}
    for key, call in calls.items():
        list(map(call, warm_up))
        values[key] = timed(lambda: [call(text) and None for text in texts])[1] / len(texts) * 1e6  # noqa: B023
    yield Row("One short string, one call, µs", case, values, 1, True)


def _on_docs(case: str, lm: Any, peer: Any, lines: list[str]) -> Iterator[Row]:
    lines = lines[:5000]
    sentences, documents = as_docs(lm, lines), as_docs(lm, lines, SENTENCES_PER_DOCUMENT)
    tokens = sum(map(len, sentences))

    def nanoseconds(function: Any, docs: Any) -> float:
        return best_time(lambda: list(function(docs))) / tokens * 1e9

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

    for label, ours, theirs, docs in [
        ("sentences, pipe", piped, peer_on_sentences, sentences),
        ("sentences, one call each", called, peer_on_sentences, sentences),
        ("documents, pipe", piped, peer_on_documents, documents),
    ]:
        values = {OURS: nanoseconds(ours, docs)}
        values |= {KENLM: nanoseconds(theirs, docs)} if peer else {}
        yield Row("Scoring Docs, ns per token", f"{case}, {label}", values, 0, True)
