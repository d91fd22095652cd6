"""How much of each answer a retriever finds in a fixed budget of chunks, for each splitter.

A question's chunks are ranked within its document, and taken until they fill the budget; the last
is cut short. Recall is the share of the characters of its passages that those hold, averaged over
the questions, the budgets and the sizes. Embedding the chunks takes some minutes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import mean
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer

from .chunks import MODEL, SIZES, Spans, documents, spans, splitters, trimmed
from .harness import Row

BUDGETS = [1000, 2000, 4000]  # characters

type Similarities = Callable[[list[str], list[str]], np.ndarray]


def by_tfidf(questions: list[str], chunks: list[str]) -> np.ndarray:
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    vectors = vectorizer.fit_transform(chunks)
    return (vectorizer.transform(questions) @ vectors.T).toarray()


def by_embeddings() -> Similarities:
    model, vectors = SentenceTransformer(MODEL, device="cpu"), {}

    def embed(texts: list[str]) -> np.ndarray:
        new = [text for text in dict.fromkeys(texts) if text not in vectors]
        vectors.update(
            zip(new, model.encode(new, batch_size=8, normalize_embeddings=True), strict=True)
        )
        return np.array([vectors[text] for text in texts])

    return lambda questions, chunks: embed(questions) @ embed(chunks).T


def recall(passages: Spans, ranked: Spans, budget: int) -> float:
    found = 0
    for start, end in ranked:
        end = min(end, start + budget)
        found += sum(max(0, min(end, last) - max(start, first)) for first, last in passages)
        if not (budget := budget - (end - start)):
            break
    return found / sum(last - first for first, last in passages)


def recalls(document: dict[str, Any], chunks: Spans, similarities: Similarities) -> Iterator[float]:
    text, questions = document["text"], document["questions"]
    scores = similarities([each["question"] for each in questions], [text[a:b] for a, b in chunks])
    for question, order in zip(questions, np.argsort(-scores, kind="stable").tolist(), strict=True):
        passages = [trimmed(text, *span) for span in question["passages"]]
        ranked = [chunks[number] for number in order]
        yield mean(recall(passages, ranked, budget) for budget in BUDGETS)


def run(size: str) -> Iterator[Row]:
    sizes, docs = (SIZES[-1:], documents()[1:]) if size == "smoke" else (SIZES, documents())
    for retriever, similarities in {
        "TF-IDF": by_tfidf,
        "all-MiniLM-L6-v2": by_embeddings(),
    }.items():
        found = defaultdict(list)
        for limit in sizes:
            for name, split in splitters(limit).items():
                for document in docs:
                    chunks = spans(document["text"], split(document["text"]))
                    found[name] += recalls(document, chunks, similarities)
        yield Row("Recall, %", retriever, {name: 100 * mean(own) for name, own in found.items()})
