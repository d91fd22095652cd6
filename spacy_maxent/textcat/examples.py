"""Reading a stream of labelled Docs into sparse matrices, without keeping the Docs."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat

import numpy as np
from scipy.sparse import csr_array
from spacy.tokens import Doc

from ..key_table import KeyTable
from .bags import Bags, count
from .copies import merge_copies
from .features import DocFeatures, TextFeatures, read_numbers
from .numbers import Numbers, fit_numbers

MAX_LABELS = 5000
# Labels times texts and word types. Training holds several arrays of this size.
MAX_SCORES = 400_000_000
_TYPES_AT_ONCE = 10_000


@dataclass(frozen=True)
class Block:
    """Bags as a float32 matrix (rows, features)."""

    matrix: csr_array
    # float32 (rows): the sum of the squared values of the features that were left out.
    unknown: np.ndarray

    @classmethod
    def join(cls, parts: list[Bags], n_features: int) -> Block:
        starts = np.concatenate([[0], *(np.diff(bags.starts) for bags in parts)]).cumsum()
        _, ids, values, unknown = zip(*parts, strict=True)
        starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
        arrays = np.concatenate(values), np.concatenate(ids), starts
        return cls(csr_array(arrays, (len(starts) - 1, n_features)), np.concatenate(unknown))

    def take(self, rows: np.ndarray) -> Block:
        return (
            self if len(rows) == len(self.unknown) else Block(self.matrix[rows], self.unknown[rows])
        )

    def keep(self, mask: np.ndarray) -> Block:
        dropped = with_values(self.matrix, self.matrix.data**2) @ (~mask).astype(np.float32)
        return Block(self.matrix[:, np.flatnonzero(mask)], self.unknown + dropped)


@dataclass(frozen=True)
class Examples:
    """The character n-grams of the texts are `types.matrix @ characters.matrix`."""

    features: TextFeatures
    words: Block  # (texts, word n-grams)
    types: Block  # (texts, word types)
    characters: Block  # (word types, character n-grams)
    numbers: Numbers
    number_values: csr_array  # (texts, document features)
    labels: list[str]
    truth: np.ndarray  # bool (texts, labels)
    known: np.ndarray | None  # bool (texts, labels); None where the labels are exclusive
    weights: np.ndarray  # float64 (texts), with a mean of 1
    mean_tokens: float
    lacks_singles: bool = False  # whether the n-grams of only one text were dropped

    @property
    def multilabel(self) -> bool:
        return self.known is not None

    def in_several(self, rows: np.ndarray) -> np.ndarray:
        """A mask of the n-grams that more than one of these texts, or of their word types, has."""
        texts = np.bincount(rows, minlength=len(self.truth)).astype(np.float32)
        of_words, of_types = (texts @ presence(block.matrix) for block in (self.words, self.types))
        return np.concatenate([of_words, of_types @ presence(self.characters.matrix)]) > 1

    def keep(self, mask: np.ndarray) -> Examples:
        """With only the n-grams that are true in `mask`, in a fixed space."""
        words, characters = np.split(mask, [len(self.features.words)])
        return replace(
            self,
            features=self.features.keep(mask),
            words=self.words if words.all() else self.words.keep(words),
            characters=self.characters if characters.all() else self.characters.keep(characters),
        )


class ExampleReader:
    """Takes batches of Docs with their categories and weights, then gives the `Examples`."""

    def __init__(
        self, features: TextFeatures, multilabel: bool, doc_features: DocFeatures | None
    ) -> None:
        self.features, self.multilabel, self.doc_features = features, multilabel, doc_features
        self.weights = array("d")
        self.labels: dict[str, int] = {}
        self._n_tokens = 0
        self._word_bags: list[Bags] = []
        self._type_bags: list[Bags] = []
        self._types = KeyTable()
        self._type_texts: list[str] = []
        # Each text's true labels, and the set of labels that it gives a value.
        self._true: list[list[int]] = []
        self._stated: list[np.ndarray] = []
        self._label_sets: dict[tuple[str, ...], np.ndarray] = {}
        # A hash of all that the features read of each text.
        self._hashes = array("q")
        self._number_names: dict[str, int] = {}
        self._numbers = array("q"), array("q"), array("d")  # rows, columns, values

    def add(
        self, docs: Sequence[Doc], cats: Sequence[dict[str, float]], weights: Sequence[float]
    ) -> None:
        tokens = self.features.words.read(docs)
        rows = (tokens.columns[start:end] for start, end in pairwise(tokens.bounds.tolist()))
        for doc, columns, own_cats, weight in zip(docs, rows, cats, weights, strict=True):
            self._add_cats(doc, own_cats)
            numbers = self._add_numbers(self.doc_features, doc) if self.doc_features else None
            self._hashes.append(hash((columns.tobytes(), numbers)))
            self.weights.append(weight)
        self._n_tokens += len(tokens.columns)
        self._word_bags.append(_compact(self.features.word_bags(tokens)))
        types = np.empty(0, np.int32)
        bounds = np.zeros_like(tokens.bounds)
        if self.features.characters.templates:
            (types, firsts), bounds = self._types.add(tokens.columns), tokens.bounds
            stores = [doc.vocab.strings for doc in docs]
            owners = (bounds.searchsorted(firsts, "right") - 1).tolist()
            hashes = tokens.columns[firsts, 0].tolist()
            self._type_texts += [stores[i][key] for i, key in zip(owners, hashes, strict=True)]
        self._type_bags.append(_compact(count(types, bounds, self.features.values)))
        self._check_size()

    def finish(self) -> Examples:
        features, texts = self.features, self._type_texts
        characters = [
            _compact(features.character_bags(texts[start : start + _TYPES_AT_ONCE]))
            for start in range(0, len(texts) + 1, _TYPES_AT_ONCE)
        ]
        labels = sorted(self.labels)
        order = [self.labels[label] for label in labels]
        stated = (id(labels) * self.multilabel for labels in self._stated)
        answers = zip(stated, map(tuple, self._true), strict=True)
        rows, weights = merge_copies(self._hashes, answers, self.weights)
        numbers, number_values = self._finish_numbers()
        return Examples(
            features,
            Block.join(self._word_bags, len(features.words)).take(rows),
            Block.join(self._type_bags, len(texts)).take(rows),
            Block.join(characters, len(features.characters)),
            numbers,
            number_values[rows],
            labels,
            self._mark(self._true, rows).take(order, axis=1),
            self._mark(self._stated, rows).take(order, axis=1) if self.multilabel else None,
            weights / weights.mean(),
            self._n_tokens / len(self.weights),
        )

    def _add_cats(self, doc: Doc, cats: dict[str, float]) -> None:
        names = tuple(cats)
        if names not in self._label_sets:
            if not all(isinstance(name, str) for name in names):
                raise ValueError(f"The labels in `doc.cats` must be strings, not {names[:5]}.")
            numbers = [self.labels.setdefault(name, len(self.labels)) for name in names]
            self._label_sets[names] = np.array(numbers, np.int32)
        values = list(cats.values())
        true = [names[values.index(1)]] if 1 in values else []
        if values.count(0) + len(true) != len(values):
            true = self._several_labels(doc, cats)
        self._true.append([self.labels[name] for name in true])
        self._stated.append(self._label_sets[names])

    def _several_labels(self, doc: Doc, cats: dict[str, float]) -> list[str]:
        for name, value in cats.items():
            if value not in (0, 1):
                raise ValueError(
                    f"The text {doc[:8].text!r} has {value!r} for the label {name!r}. Training "
                    "needs 0 or 1 in `doc.cats`; leave out a label whose value is not known."
                )
        true = [name for name, value in cats.items() if value]
        if not self.multilabel:
            raise ValueError(
                f"The text {doc[:8].text!r} has several labels ({', '.join(true[:5])}). Set "
                "`multilabel` to true, or give each text one label."
            )
        return true

    def _add_numbers(self, function: DocFeatures, doc: Doc) -> str:
        """Gives them as text, since Python hashes -1 and -2 alike."""
        numbers, names = read_numbers(function, doc), self._number_names
        rows, columns, values = self._numbers
        rows.extend(repeat(len(self.weights), len(numbers)))
        columns.extend(names.setdefault(name, len(names)) for name in numbers)
        values.extend(map(float, numbers.values()))
        return repr(numbers)

    def _finish_numbers(self) -> tuple[Numbers, csr_array]:
        rows, columns, values = map(np.array, self._numbers)
        names, n_texts = list(self._number_names), len(self.weights)
        numbers = fit_numbers(names, n_texts, columns, values)
        # The scaling trainers take no negative value, which only an outlier has.
        entries = numbers.scaled(values, columns).clip(0).astype(np.float32), (rows, columns)
        return numbers, csr_array(entries, (n_texts, len(names)))

    def _mark(self, labels: Sequence[Sequence[int] | np.ndarray], rows: np.ndarray) -> np.ndarray:
        marks = np.zeros((len(rows), len(self.labels)), bool)
        for own, row in zip(marks, rows.tolist(), strict=True):
            own[labels[row]] = True
        return marks

    def _check_size(self) -> None:
        n_texts, n_types, n_labels = len(self.weights), self._types.size, len(self.labels)
        if n_labels > MAX_LABELS or (n_texts + n_types) * n_labels > MAX_SCORES:
            raise ValueError(
                f"The first {n_texts:,} texts have {n_labels:,} labels and {n_types:,} distinct "
                f"words. The limits are {MAX_LABELS:,} labels, and {MAX_SCORES:,} for labels times "
                "the sum of texts and words. Check that the labels are not texts or ids, merge "
                "rare labels, or train on a sample."
            )


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """A matrix with the same entries and other values."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def presence(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones_like(matrix.data))


def _compact(bags: Bags) -> Bags:
    """Copies, so that the larger arrays that they were counted in are freed."""
    return bags._replace(ids=bags.ids.copy(), values=bags.values.copy())
