"""Reading a stream of labelled texts into `Examples`, without keeping any Doc."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched, compress, islice, pairwise, repeat, tee
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..settings import check_float
from ..tokens import TokenBatch, TypeColumn
from ..tokens.reader import in_groups
from .bags import Bags, count
from .columns import column_numbers
from .copies import copy_key, merge_copies
from .encoder import Encoder, EncoderWeights, encode, fingerprint
from .examples import Block, Examples, in_several_originals
from .features import TextFeatures
from .labelled import Labelled
from .numbers import DocFeatures, Numbers, fit_scales, read_numbers

MAX_LABELS = 5000
# Labels times texts and word types. Training holds several arrays of this size.
MAX_SCORES = 400_000_000
_TYPES_AT_ONCE = 10_000


class ExampleReader:
    """Takes batches of tokens with their labels, then gives the `Examples`."""

    def __init__(
        self,
        features: TextFeatures,
        multilabel: bool,
        doc_features: DocFeatures | None = None,
        encoder: Encoder | None = None,
    ) -> None:
        self.features, self.multilabel = features, multilabel
        self.doc_features, self.encoder = doc_features, encoder
        self.weights = array("d")
        self._is_used = bytearray()
        self._n_tokens = 0
        self._word_bags: list[Bags] = []
        self._type_bags: list[Bags] = []
        self._types: dict[str, int] = {}
        self._type_numbers = TypeColumn(self._number_types)
        self._labels: dict[str, int] = {}
        # Each text's true labels and stated labels, as numbers of the distinct tuples of labels.
        self._answers = array("q")
        self._label_sets: dict[tuple[str, ...] | None, int] = {None: 0}
        # Each text's `copy_key`, and a hash of all that the features read of it.
        self._keys, self._hashes = array("q"), array("q")
        self._texts: list[str] = []  # only for an encoder
        self._columns: list[str] | None = None
        self._number_names: dict[str, int] = {}
        self._own_names: set[str] = set()  # those from `doc_features`
        self._numbers = array("q"), array("q"), array("d")  # rows, names, values

    def read(
        self,
        items: Iterable[Labelled],
        to_batch: Callable[[list[Any]], TokenBatch],
        example_weight: Callable[[Any], float] | None = None,
    ) -> None:
        """Add those of `items` that have a weight. `to_batch` tokenizes a list of their texts."""
        for_texts, for_labels = tee(self._used(items, example_weight))
        for texts in in_groups(item.text for item in for_texts):
            self._add(to_batch(texts), list(islice(for_labels, len(texts))))

    def _used(
        self, items: Iterable[Labelled], example_weight: Callable[[Any], float] | None
    ) -> Iterator[Labelled]:
        """The others keep their place in `Examples.sources`."""
        for item in items:
            if example_weight and item.weight:
                weight = check_float("example_weight", example_weight(item.text), 0)
                item = item._replace(weight=item.weight * weight)
            self._is_used.append(item.weight > 0)
            if item.weight:
                yield item

    def _add(self, batch: TokenBatch, items: Sequence[Labelled]) -> None:
        features, tokens = self.features, self.features.as_read(batch)
        ids, bounds = features.word_ids(tokens)
        self._word_bags.append(count(ids.ravel(), bounds * ids.shape[1], features.values))
        types, type_bounds = np.empty(0, np.int32), np.zeros_like(bounds)
        if features.characters.templates:
            types = self._type_numbers.values(tokens.types, tokens.ids)[tokens.ids]
            type_bounds = tokens.bounds
        self._type_bags.append(count(types, type_bounds, features.values))
        self._n_tokens += len(tokens.ids)

        if self._columns is None:
            self._columns = list(items[0].cells or ())
        numbers: Iterable[str] = repeat("")
        if self.doc_features or self._columns or any(item.cells for item in items):
            docs = batch.docs or repeat(None)
            numbers = list(map(self._add_numbers, range(len(items)), docs, items, strict=False))
        keys = list(map(copy_key, batch.texts))
        self._keys.extend(keys)
        words = (ids[start:end].tobytes() for start, end in pairwise(bounds.tolist()))
        own_types = (types[start:end].tobytes() for start, end in pairwise(type_bounds.tolist()))
        self._hashes.extend(map(hash, zip(keys, words, own_types, numbers, strict=False)))
        self._answers.extend(
            self._label_set(labels) for item in items for labels in (item.true, item.stated)
        )
        self.weights.extend(item.weight for item in items)
        if self.encoder is not None:
            self._texts += batch.texts
        self._check_size()

    def finish(self) -> Examples:
        features, strings = self.features, list(self._types)
        pieces = batched(strings, _TYPES_AT_ONCE, strict=False) if strings else [()]
        grams = [features.character_bags(list(piece)) for piece in pieces]
        true, stated = np.reshape(self._answers, (-1, 2)).T
        answers = (true + self.multilabel * stated * len(self._label_sets)).tolist()
        rows, weights, places = merge_copies(self._hashes, answers, self.weights)
        sources = np.full(len(self._is_used), -1)
        sources[np.frombuffer(self._is_used, bool)] = places
        _, firsts, groups = np.unique(self._keys, return_index=True, return_inverse=True)
        originals = places[firsts[groups]]
        numbers, number_values = self._finish_numbers(originals)
        words = Block.join(self._word_bags, len(features.words)).take(rows)
        labels = sorted(self._labels)
        marks = np.ones((len(self._label_sets), len(labels)), bool)
        columns = {label: column for column, label in enumerate(labels)}
        for own, names in zip(marks[1:], list(self._label_sets)[1:], strict=True):
            own[:] = False
            own[[columns[name] for name in names or ()]] = True
        return Examples(
            features=features,
            words=words,
            types=Block.join(self._type_bags, len(strings)).take(rows),
            characters=Block.join([bags for bags, _ in grams], len(features.characters)),
            type_strings=strings,
            word_counts=np.diff(words.matrix.indptr).astype(np.float32),
            telling_counts=np.concatenate([telling for _, telling in grams]),
            numbers=numbers,
            number_values=number_values[rows],
            encoder=None,
            vectors=np.empty((len(rows), 0), np.float32),
            labels=list(map(str, labels)),
            truth=marks[true[rows]],
            known=marks[stated[rows]] if self.multilabel else None,
            weights=weights / weights.mean(),
            originals=originals[rows],
            sources=sources,
            mean_tokens=self._n_tokens / len(self.weights),
        )

    def encoded(self, examples: Examples, name: str) -> Examples:
        """With the vectors of the encoder, if there is one. This slow step comes last."""
        if self.encoder is None:
            return examples
        _, firsts = np.unique(examples.sources[examples.sources >= 0], return_index=True)
        vectors = encode(self.encoder, [self._texts[first] for first in firsts.tolist()])
        mean = vectors.mean(axis=0, dtype=float).astype(np.float32)
        vectors -= mean
        scale = np.float32(np.sqrt(len(vectors)) / max(np.linalg.norm(vectors), 1e-6))
        encoder = EncoderWeights(name, fingerprint(self.encoder), mean, np.array(scale))
        return replace(examples, encoder=encoder, vectors=vectors * scale)

    def _number_types(self, strings: list[str]) -> np.ndarray:
        types = self._types
        return np.array([types.setdefault(string, len(types)) for string in strings], np.int32)

    def _label_set(self, names: tuple[str, ...] | None) -> int:
        if names not in self._label_sets:
            for name in names or ():
                if not isinstance(name, str):
                    raise ValueError(
                        f"Labels must be strings, not {name!r}. Convert them with str."
                    )
                self._labels.setdefault(name, len(self._labels))
            self._label_sets[names] = len(self._label_sets)
        return self._label_sets[names]

    def _add_numbers(self, place: int, doc: Any, item: Labelled) -> str:
        """Gives them as text, since Python hashes -1 and -2 alike."""
        own = read_numbers(self.doc_features, doc) if self.doc_features else {}
        self._own_names.update(own)
        columns = self._columns or []
        if extra := (item.cells or {}).keys() - columns:
            raise ValueError(
                f"The first text has no column {extra.pop()!r}. Give all texts the same columns, "
                "with None for an empty cell."
            )
        numbers, names = {**own, **column_numbers(item.cells, columns)}, self._number_names
        rows, places, values = self._numbers
        rows.extend(repeat(len(self.weights) + place, len(numbers)))
        places.extend(names.setdefault(name, len(names)) for name in numbers)
        values.extend(map(float, numbers.values()))
        return repr(numbers)

    def _finish_numbers(self, originals: np.ndarray) -> tuple[Numbers, csr_array]:
        rows, places, values = map(np.array, self._numbers)
        names, n_texts = list(self._number_names), len(self.weights)
        present = csr_array((np.ones(len(rows)), (rows, places)), (n_texts, len(names)))
        # A cell that only one text had teaches nothing, and may identify someone.
        kept = in_several_originals(present, originals) | np.isin(names, list(self._own_names))
        names, entries = list(compress(names, kept)), kept[places]
        rows, places, values = rows[entries], (kept.cumsum() - 1)[places[entries]], values[entries]
        scales = fit_scales(len(names), n_texts, places, values)
        numbers = Numbers(names, *scales, self._columns or [], bool(self._own_names))
        # The scaling trainers take no negative value, which only an outlier has.
        scaled = numbers.scaled(values, places).clip(0).astype(np.float32)
        return numbers, csr_array((scaled, (rows, places)), (n_texts, len(names)))

    def _check_size(self) -> None:
        n_texts, n_types, n_labels = len(self.weights), len(self._types), len(self._labels)
        if n_labels > MAX_LABELS or (n_texts + n_types) * n_labels > MAX_SCORES:
            raise ValueError(
                f"The first {n_texts:,} texts have {n_labels:,} labels and {n_types:,} distinct "
                f"words. The limits are {MAX_LABELS:,} labels, and {MAX_SCORES:,} for labels times "
                "the sum of texts and words. Check that the labels are not texts or ids, merge "
                "rare labels, or train on a sample."
            )
