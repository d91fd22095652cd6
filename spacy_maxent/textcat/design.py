"""From the counts of some training texts to the matrix that a trainer sees.

Everything that depends on labels is worked out from the texts in `rows` alone, so that the others
can be scored as new texts will be.
"""

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from ..loglinear import Design, FactoredDesign, Pairs, SparseDesign
from .examples import Block, Examples, presence, with_values

# Texts are short or long at these mean numbers of tokens; the pairs below go with them.
_TOKENS = 15, 150
# In a long text, enough whole words are known that its characters need less of its squared length.
_CHARACTER_SHARES = 0.5, 0.2
# TF-IDF multiplies a feature by idf ** power * (_FLOOR + how well it separates the labels). Only
# in long texts are common words mere noise.
_IDF_POWERS = 0.5, 1.0
_FLOOR = 0.5
# How many texts' worth of the labels' overall shares is added to each feature's own counts.
_SEPARATION_PRIOR = 2.0
_BAYES_PRIOR = 1.0
# With independent labels, never meeting a label says something once a feature has this many
# texts for each label.
_FREQUENT = 5
_FEW_LABELS = 4


class FeatureLayout:
    """Columns run through the word n-grams, the document features and the character n-grams."""

    def __init__(self, examples: Examples, rows: np.ndarray, all_pairs: bool = False) -> None:
        self.examples = examples
        n_words, n_numbers = examples.words.matrix.shape[1], len(examples.numbers.names)
        self.words, self.numbers = slice(n_words), slice(n_words, n_words + n_numbers)
        self.characters = slice(n_words + n_numbers, None)
        self.is_gram = np.ones(len(examples.features) + n_numbers, bool)
        self.is_gram[self.numbers] = False
        counts = self._count(rows)
        self.frequencies = counts[:, [-1]].toarray().ravel()
        counts = counts[:, :-1]
        self.pairs, self.counts = self._choose_pairs(counts, all_pairs)
        self.owners = self.pairs.features()
        # (labels): the share of the features' occurrences that is in texts with each label.
        totals = np.bincount(counts.indices, counts.data, counts.shape[1])
        self.priors = ((totals + 1) / (self.frequencies.sum(dtype=float) + 2)).astype(np.float32)
        self.scales = np.ones(len(self.frequencies), np.float32)
        if examples.features.values == "tfidf":
            for block in (self.words, self.characters):
                self.scales[block] = self._tfidf(counts[block], self.frequencies[block], len(rows))
        # What a feature's value is multiplied by. Its text's length comes from `scales` alone.
        self.gains = self.scales.copy()
        if examples.features.values == "tfidf" and n_words and len(examples.features.characters):
            # Rare independent labels have too few words of their own, however long the texts.
            share = 0.5 if examples.multilabel else self._by_length(_CHARACTER_SHARES)
            self.gains[self.words] *= np.sqrt(2 * (1 - share))
            self.gains[self.characters] *= np.sqrt(2 * share)
        grams = _scaled(examples.characters.matrix, self.gains[self.characters])
        self._right = SparseDesign.from_matrix(grams)
        self._factors = self._text_factors()

    def design(self, rows: np.ndarray | slice) -> Design:
        examples, (word_factors, type_factors) = self.examples, self._factors
        words = _scaled(examples.words.matrix[rows], self.gains[self.words], word_factors[rows])
        if examples.numbers.names:
            words = hstack([words, examples.number_values[rows]], format="csr")
        if not self._right.n_features:
            return SparseDesign.from_matrix(words)
        types = _scaled(examples.types.matrix[rows], None, type_factors[rows])
        direct, left = map(SparseDesign.from_matrix, (words, types))
        return FactoredDesign(direct, left, self._right)

    def naive_bayes(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight of each pair, and its feature's group; -1 for the document features.

        A weight is log(p(label | feature) / p(label)). With exclusive labels, the part that is the
        same for all labels is left out, so that a pair that was never seen has none.
        """
        weights = np.log1p(self.counts / (_BAYES_PRIOR * self.priors)[self.pairs.labels])
        if self.examples.multilabel:
            weights -= np.log1p(self.frequencies / _BAYES_PRIOR)[self.owners]
        groups = np.full(self.pairs.n_features, -1, np.int16)
        groups[self.is_gram] = self.examples.features.groups[0]
        return weights, groups[self.owners]

    def known_shares(self, rows: np.ndarray) -> np.ndarray:
        """The share of each text's word and telling n-grams that the training texts have."""
        examples, seen = self.examples, (self.frequencies > 0).astype(np.float32)
        telling = seen[self.characters] * examples.features.characters.telling
        types = examples.types.matrix[rows]
        known = presence(examples.words.matrix[rows]) @ seen[self.words]
        known += types @ (presence(examples.characters.matrix) @ telling)
        return known / np.maximum(examples.word_counts[rows] + types @ examples.telling_counts, 1)

    def usual_factors(self) -> list[float]:
        """The median factors of the texts' word blocks and character blocks, less empty ones."""
        filled = (factors[factors > 0] for factors in self._factors)
        return [float(np.median(factors)) if len(factors) else 1.0 for factors in filled]

    def spread(self, weights: np.ndarray, other: FeatureLayout) -> np.ndarray:
        """A trainer's weights for `other`, whose texts are some of these, as a start for these."""
        own, theirs = (
            layout.owners * np.int64(self.pairs.n_labels) + layout.pairs.labels
            for layout in (self, other)
        )
        start = np.zeros(len(own) + len(weights) - len(theirs), weights.dtype)
        start[own.searchsorted(theirs)] = weights[: len(theirs)]
        start[len(own) :] = weights[len(theirs) :]
        return start

    def _by_length(self, short_and_long: tuple[float, float]) -> float:
        tokens = np.log1p(self.examples.mean_tokens)
        return float(np.interp(tokens, np.log(_TOKENS), short_and_long))

    def _count(self, rows: np.ndarray) -> csr_array:
        """(features, labels + 1): the weight of the texts with each feature and label, or any."""
        examples = self.examples
        marks = np.zeros((len(examples.truth), len(examples.labels) + 1), bool)
        marks[rows, :-1], marks[rows, -1] = examples.truth[rows], True
        marked = _scaled(csr_array(marks, dtype=np.float32), None, examples.weights).T.tocsr()
        of_words, of_numbers, of_types = (
            marked @ presence(matrix)
            for matrix in (examples.words.matrix, examples.number_values, examples.types.matrix)
        )
        # A character n-gram counts once for each word type of a text that holds it.
        of_characters = of_types @ presence(examples.characters.matrix)
        parts = [part.T.tocsr() for part in (of_words, of_numbers, of_characters)]
        counts = vstack(parts, format="csr")
        if examples.lacks_singles and len(rows) < len(examples.truth):
            # Otherwise a held-out text would profit from n-grams that it alone has saved.
            kept = np.ones(counts.shape[0], bool)
            kept[self.is_gram] = examples.in_several(rows)
            counts = _scaled(counts, None, kept)
            counts.eliminate_zeros()
        return counts

    def _choose_pairs(self, counts: csr_array, all_pairs: bool) -> tuple[Pairs, np.ndarray]:
        """The pairs that were seen, and all of those features that need them; and their counts."""
        n_labels, seen = counts.shape[1], np.diff(counts.indptr)
        # A whole row is quicker to add than most of one.
        whole = (2 * seen > n_labels) | all_pairs
        whole[self.numbers] = True
        if self.examples.multilabel:
            whole |= (self.frequencies >= _FREQUENT * n_labels) | (n_labels <= _FEW_LABELS)
        sizes = np.where(whole, n_labels, seen)
        starts = np.append(0, sizes.cumsum(dtype=np.int64))
        within = np.arange(counts.nnz) - counts.indptr[:-1].repeat(seen)
        places = starts[:-1].repeat(seen) + np.where(whole.repeat(seen), counts.indices, within)
        labels = (np.arange(starts[-1]) - starts[:-1].repeat(sizes)).astype(np.uint16)
        values = np.zeros(len(labels), np.float32)
        labels[places], values[places] = counts.indices, counts.data
        return Pairs(starts, labels, n_labels), values

    def _tfidf(self, counts: csr_array, frequencies: np.ndarray, n_texts: int) -> np.ndarray:
        """The scales of one block, in units of the scale of a feature that was never seen."""
        if not frequencies.any():
            return np.ones_like(frequencies)
        separation = self._separation(counts, frequencies)
        separation /= max(np.average(separation, weights=frequencies), 1e-6)
        idf = 1 + np.log((1 + n_texts) / (1 + np.minimum(frequencies, n_texts)))
        return (idf / (1 + np.log(1 + n_texts))) ** self._by_length(_IDF_POWERS) * (
            1 + separation / _FLOOR
        )

    def _separation(self, counts: csr_array, frequencies: np.ndarray) -> np.ndarray:
        """The root of the relative entropy of p(label | feature) from p(label)."""
        # Besides each label, having none is an outcome; it is what one label stands against.
        labelled = counts.sum(axis=1)
        none = np.maximum(frequencies - labelled, 0) * self.examples.multilabel
        total = (labelled + none).sum() + 1e-6
        priors = (counts.sum(axis=0) + 1e-6) / total * np.float32(_SEPARATION_PRIOR)

        def gain(seen: np.ndarray, prior: np.ndarray) -> np.ndarray:
            return (seen + prior) * np.log1p(seen / prior)

        gains = with_values(counts, gain(counts.data, priors[counts.indices])).sum(axis=1)
        gains += gain(none, (none.sum() + 1e-6) / total * _SEPARATION_PRIOR)
        size = labelled + none + _SEPARATION_PRIOR
        return np.sqrt(np.maximum(gains / size - np.log(size / _SEPARATION_PRIOR), 0))

    def _text_factors(self) -> list[np.ndarray]:
        """What brings each text's word block and character block to their lengths."""
        examples = self.examples
        if examples.features.values != "tfidf":
            return [np.ones(len(examples.truth), np.float32)] * 2
        of_types = _squares(examples.characters, self.scales[self.characters] ** 2)
        squares = (
            _squares(examples.words, self.scales[self.words] ** 2),
            _squares(examples.types, of_types),
        )
        length = examples.features.block_length
        return [length / np.sqrt(np.where(sums > 0, sums, np.inf)) for sums in squares]


def _squares(block: Block, per_column: np.ndarray) -> np.ndarray:
    return with_values(block.matrix, block.matrix.data**2) @ per_column + block.unknown


def _scaled(
    matrix: csr_array, columns: np.ndarray | None, rows: np.ndarray | None = None
) -> csr_array:
    values = matrix.data if columns is None else matrix.data * columns.take(matrix.indices)
    if rows is not None:
        values = values * rows.astype(np.float32).repeat(np.diff(matrix.indptr))
    return with_values(matrix, values)
