"""The tokens of many texts as flat arrays."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from spacy.attrs import IDS
from spacy.tokens import Doc, Span

from ..compiled import kernel, prefetch
from ..key_table import LOOK_AHEAD, home_slot, probe
from .types import WordTypes

# The rows of the one array that holds a batch's tokens.
ID, OFFSET, SPACE, SENT_START = range(4)
# The columns that only a component can set, and what shows that one has.
ANNOTATIONS = frozendict(
    LEMMA="LEMMA", POS="POS", TAG="TAG", MORPH="MORPH", DEP="DEP", ENT_TYPE="ENT_IOB"
)
_NO_BOUNDS = np.zeros(2, np.int64)
_WORDS_ONLY = [int(IDS["ORTH"])]
_WITH_POSITIONS = [int(IDS[name]) for name in ("ORTH", "SPACY", "SENT_START")]


class Words(NamedTuple):
    """The tokens that are not whitespace."""

    tokens: np.ndarray  # int32 (words): where each stands in the batch
    bounds: np.ndarray  # int64 (texts + 1), in words


class TokenBatch:
    """Text `i` has the tokens `bounds[i]:bounds[i + 1]`. Whitespace tokens are as in a Doc."""

    docs: Sequence[Doc | Span] | None = None
    # For each text, the other cells of its row in a table, by column.
    rows: Sequence[Mapping[str, Any]] | None = None
    # Each is int32 (tokens).
    ids: np.ndarray  # in `types`
    offsets: np.ndarray  # in characters, from the start of the token's own text
    spaces: np.ndarray  # 1 where a space follows
    sent_starts: np.ndarray  # 1 for a start, -1 for none, 0 where it is not set

    def __init__(self, types: WordTypes, tokens: np.ndarray, bounds: np.ndarray) -> None:
        self.types, self.bounds = types, bounds
        self._columns: dict[str, np.ndarray] = {}
        self._set_tokens(tokens)

    def __len__(self) -> int:
        """The number of texts."""
        return len(self.bounds) - 1

    def __copy__(self) -> Self:
        """A batch whose tokens can be split or replaced without changing this one's."""
        other = object.__new__(type(self))
        other.__dict__.update(vars(self), _columns=dict(self._columns))
        return other

    def text(self, index: int) -> str:
        """One of `texts`. Those of Docs are put together from their tokens, which takes time."""
        if "texts" in vars(self):
            return self.texts[index]
        own, strings = slice(*self.bounds[index : index + 2]), self.types.strings
        pairs = zip(self.ids[own].tolist(), self.spaces[own].tolist(), strict=True)
        return "".join([strings[word] + " " * space for word, space in pairs])

    @cached_property
    def texts(self) -> Sequence[str]:
        return list(map(self.text, range(len(self))))

    @cached_property
    def words(self) -> Words:
        positions = (~self.types.is_space.take(self.ids)).nonzero()[0]
        return Words(positions.astype(np.int32), positions.searchsorted(self.bounds))

    def column(self, name: str) -> np.ndarray:
        """For ORTH, TAG, LEMMA and the like: the type of each token's string in that column."""
        if name == "ORTH":
            return self.ids
        if name not in self._columns:
            self._columns[name] = self._read_column(name)
        return self._columns[name]

    def preset(self, name: str) -> np.ndarray | None:
        """As `column`, with the type of "" where it is unset. None if it is set nowhere."""
        return self._columns.get(name)

    def set_column(self, name: str, ids: np.ndarray) -> None:
        """Write a column for later components to read. The Docs, if any, stay as they are."""
        self._columns[name] = ids

    def bare(self) -> TokenBatch:
        """The same tokens as a tokenizer leaves them, with no tie to the Docs."""
        tokens = np.array([self.ids, self.offsets, self.spaces, np.zeros_like(self.ids)])
        tokens[SENT_START, self.bounds[:-1][np.diff(self.bounds) > 0]] = 1
        return TokenBatch(self.types, tokens, self.bounds)

    def split_tokens(self, tokens: Iterable[int], cuts: Iterable[int]) -> None:
        """Cut each of `tokens` after that many of its characters. A token may be listed again."""
        edges: dict[int, set[int]] = {}
        for token, cut in zip(map(int, tokens), map(int, cuts), strict=True):
            edges.setdefault(token, {0}).add(cut)
        changes = []
        for token in sorted(edges):
            text = self.types.strings[self.ids[token]]
            pieces = [text[a:b] for a, b in pairwise(sorted(edges[token] | {len(text)}))]
            changes.append((token, token + 1, pieces))
        self.replace(changes)

    def replace(self, changes: Sequence[tuple[int, int, Sequence[str]]]) -> None:
        """Put other tokens with the same text in place of some rising ranges (first, end, new)."""
        if not changes:
            return
        old = np.array([self.ids, self.offsets, self.spaces, self.sent_starts])
        firsts, ends, pieces = zip(*changes, strict=True)
        sizes = np.array(list(map(len, pieces)))
        edges = np.append(0, sizes.cumsum())
        new = np.zeros((4, edges[-1]), np.int32)
        new[ID] = self.types.number(list(chain.from_iterable(pieces)))
        before = (lengths := self.types.lengths[new[ID]]).cumsum() - lengths
        new[OFFSET] = before + (old[OFFSET, firsts] - before[edges[:-1]]).repeat(sizes)
        new[SPACE, edges[1:] - 1] = old[SPACE, np.subtract(ends, 1)]
        new[SENT_START, edges[:-1]] = old[SENT_START, firsts]

        def spliced(kept: np.ndarray, added: np.ndarray) -> np.ndarray:
            parts = [kept[..., : firsts[0]]]
            following = (*firsts[1:], None)
            for (a, b), end, first in zip(pairwise(edges.tolist()), ends, following, strict=True):
                parts += added[..., a:b], kept[..., end:first]
            return np.concatenate(parts, axis=-1)

        for name, ids in self._columns.items():
            self._columns[name] = spliced(ids, ids.take(firsts).repeat(sizes))
        growth = np.append(0, (sizes - np.subtract(ends, firsts)).cumsum())
        self.bounds = self.bounds + growth[np.searchsorted(firsts, self.bounds)]
        self._set_tokens(spliced(old, new))
        vars(self).pop("words", None)

    def _set_tokens(self, tokens: np.ndarray) -> None:
        # Unpacking an array is several times as slow.
        self.ids, self.offsets = tokens[ID], tokens[OFFSET]
        self.spaces, self.sent_starts = tokens[SPACE], tokens[SENT_START]

    def _read_column(self, name: str) -> np.ndarray:
        for text in self.texts:
            _require_blank(name, text)
        return self.ids


class DocBatch(TokenBatch):
    """A batch that was read from Docs or Spans. What is seldom used is read when it is asked for.

    `orths` is uint64 (tokens): spaCy's hashes of the tokens, as they were read.
    """

    docs: Sequence[Doc | Span]

    def __init__(self, types: WordTypes, docs: Sequence[Doc | Span], positions: bool) -> None:
        self.types, self.docs, self._columns = types, docs, {}
        values, self.bounds = read_columns(docs, _WITH_POSITIONS if positions else _WORDS_ONLY)
        self.orths, tokens = values[:, 0], self._number(values, self.bounds)
        if positions:
            self._set_tokens(tokens)
        else:
            self.ids = tokens[ID]

    def __getattr__(self, name: str) -> Any:
        if name in ("offsets", "spaces", "sent_starts"):
            self._set_tokens(self._number(*read_columns(self.docs, _WITH_POSITIONS)))
        return object.__getattribute__(self, name)

    def preset(self, name: str) -> np.ndarray | None:
        if name in self._columns:
            return self._columns[name]
        values, bounds = read_columns(self.docs, [int(IDS[name])])
        if not values.any():
            return None
        # ENT_IOB holds small numbers, which are not strings.
        is_number = name == "ENT_IOB"
        return self._aligned(values[:, 0] if is_number else self._number(values, bounds)[ID])

    def _read_column(self, name: str) -> np.ndarray:
        for item in self.docs if name in ANNOTATIONS else ():
            if not item.doc.has_annotation(ANNOTATIONS[name]):
                _require_blank(name, item.doc.text)
        return self._aligned(self._number(*read_columns(self.docs, [int(IDS[name])]))[ID])

    def _aligned(self, ids: np.ndarray) -> np.ndarray:
        """A column of the Docs. Where only the batch's tokens were split, pieces share a value."""
        if len(ids) == len(self.ids):
            return ids
        read = DocBatch(self.types, self.docs, False)
        ends, own_ends = (self.types.lengths[batch.ids].cumsum() for batch in (read, self))
        return ids[ends.searchsorted(own_ends)]

    def _number(self, values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        types = self.types
        tokens = np.empty((4 if values.shape[1] > 1 else 1, len(values)), np.int32)
        with types.lock:
            while not _fill(
                values, bounds, types.hashes.slots, types.hash_types, types.lengths, tokens
            ):
                types.add_hashes(values, partial(_spell, self.docs))
        return tokens


def read_columns(docs: Sequence[Any], columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The uint64 values (tokens, columns) of Docs or Spans, and each one's int64 bounds in them."""
    if len(docs) == 1:
        values = docs[0].to_array(columns)
        return values if values.ndim == 2 else values.reshape(-1, len(columns)), bounds_of([values])
    arrays = [doc.to_array(columns) for doc in docs]
    # For short Docs, `np.concatenate` is slower.
    values = np.frombuffer(bytearray().join(arrays), np.uint64)
    return values.reshape(-1, len(columns)), bounds_of(arrays)


def bounds_of(items: Sequence[Any]) -> np.ndarray:
    """int64 (items + 1): where each item would start if all were joined."""
    if len(items) != 1:
        return np.array([0, *accumulate(map(len, items))])
    bounds = _NO_BOUNDS.copy()  # a third of the time of making an array
    bounds[1] = len(items[0])
    return bounds


def _require_blank(name: str, text: str) -> None:
    if text.strip():
        raise ValueError(
            f"The model reads {name}, which is not set on the text {text[:40]!r}. Put a component "
            f"that sets {name} earlier in the pipeline, or choose another attribute."
        )


def _spell(docs: Sequence[Doc | Span], hashes: list[int]) -> list[str]:
    stores = [vocab.strings for vocab in {id(doc.vocab): doc.vocab for doc in docs}.values()]
    if len(stores) == 1:
        return list(map(stores[0].__getitem__, hashes))
    # Docs from several pipelines each know only their own strings.
    return [next((store[key] for store in stores if key in store), "") for key in hashes]


@kernel
def _fill(
    values: np.ndarray,
    bounds: np.ndarray,
    slots: np.ndarray,
    hash_types: np.ndarray,
    lengths: np.ndarray,
    tokens: np.ndarray,
) -> bool:
    """Fill `tokens` from the values of `to_array`, unless a hash is new to the table."""
    for text in range(len(bounds) - 1):
        offset = 0
        for token in range(np.uint64(bounds[text]), np.uint64(bounds[text + 1])):
            later = np.int64(token) + LOOK_AHEAD
            if later < len(values):
                prefetch(slots, 2 * np.int64(home_slot(slots, values[later, 0])))
            found = slots[probe(slots, values[token, 0]), 1]
            if not found:
                return False
            word = hash_types[found - np.uint64(1)]
            tokens[ID, token] = word
            if len(tokens) > 1:
                tokens[OFFSET, token], tokens[SPACE, token] = offset, values[token, 1]
                # spaCy leaves a first token unmarked if it is a special case.
                tokens[SENT_START, token] = values[token, 2] if offset else 1
                offset += lengths[np.uint32(word)] + tokens[SPACE, token]
    return True
