"""Tokens from strings: a compiled loop cuts at whitespace, and looks each chunk's tokens up."""

from typing import Any

import numpy as np
from spacy.tokenizer import Tokenizer

from ..compiled import kernel, prefetch
from ..key_table import LOOK_AHEAD, home_slot, probe
from .batch import ID, OFFSET, SENT_START, SPACE, TokenBatch, bounds_of
from .new_chunks import MAX_PIECES, ChunkSplitter, Lists
from .rules import settings_of
from .torn import TornCases
from .types import HASH_START, WordTypes, code_points, hash_step

BATCH_CHARACTERS = 120_000
MAX_CHARACTERS = 2**30  # in one text, as in spaCy
_MAX_CHUNKS = 500_000
_LAST_SPACE = 0x3001  # no later character is whitespace
# The rows of the kernels' working array, after those of the tokens. The first two are by chunk.
_END, _CHUNK, _LISTED, _TAG = range(4, 8)
# Up to this many special cases in a batch are checked for changes one by one.
_FEW_SPECIALS = 100


def space_table(characters: str) -> np.ndarray:
    table = np.zeros(_LAST_SPACE + 1, np.uint8)
    table[code_points(characters)] = 1
    return table


_UNICODE_SPACES = space_table("".join(filter(str.isspace, map(chr, range(_LAST_SPACE)))))


class ChunkTable:
    """The tokens of every chunk that was met, as types. With no `splitter`, a chunk is a token.

    A chunk's tag is the number of its special case, or 0. Where a torn special case may start in
    it, the tag is minus its number of tokens instead.
    """

    def __init__(
        self, types: WordTypes, splitter: ChunkSplitter | None, spaces: np.ndarray = _UNICODE_SPACES
    ) -> None:
        self.types, self.splitter, self._spaces = types, splitter, spaces
        self._chunks = Lists()
        self._more_room(0)
        self._torn = TornCases(splitter.rules, types) if splitter else None

    def read(self, texts: list[str], tokenizer: Tokenizer | None) -> TokenBatch | None:
        """The batch, or None if `tokenizer` no longer has the rules that this table is for."""
        text, splitter = "".join(texts), self.splitter
        if splitter and settings_of(tokenizer) != splitter.rules.settings:
            return None
        keys, rows = self._work if len(text) < self._room else self._more_room(len(text))
        codes, bounds = code_points(text), bounds_of(texts)
        chunks, types = self._chunks, self.types
        count, missing = _find_chunks(codes, bounds, self._spaces, chunks.keys.slots, keys, rows)
        if missing:
            self._learn(text, codes, keys, rows, rows[_LISTED, :missing])
        size, tagged = _write_tokens(
            codes, count, chunks.heads, chunks.items, types.lengths, bounds, rows
        )
        batch = TokenBatch(types, rows[:_END, :size].copy(), bounds)
        batch.texts = texts
        if splitter and tagged:
            tags = rows[_TAG, :tagged]
            is_torn = min(used := tags.tolist()) < 0
            if splitter.is_stale(tokenizer, None if is_torn or tagged > _FEW_SPECIALS else used):
                return None
            if self._torn and is_torn:
                self._torn.mend(batch, rows[_LISTED, :tagged][tags < 0], -tags[tags < 0])
        return batch

    def _more_room(self, characters: int) -> tuple[np.ndarray, np.ndarray]:
        """Working arrays for the kernels, which are kept unless they are for a very long text."""
        if characters >= MAX_CHARACTERS:
            raise ValueError(f"A text can have {MAX_CHARACTERS:,} characters at most. Cut it up.")
        size = characters + min(characters, BATCH_CHARACTERS) + 1
        work = np.empty(size, np.uint64), np.empty((_TAG + 1, size), np.int32)
        if characters < 4 * BATCH_CHARACTERS:
            self._work, self._room = work, size
        return work

    def _learn(
        self, text: str, codes: np.ndarray, keys: np.ndarray, rows: np.ndarray, missing: np.ndarray
    ) -> None:
        chunks = self._chunks
        starts = -1 - rows[_CHUNK].take(missing)
        rows[_CHUNK, missing], new = chunks.keys.add(keys.take(missing)[:, None])
        starts, ends = starts.take(new), rows[_END].take(missing.take(new))
        counts, tags = np.ones(len(new), int), np.zeros(len(new), int)
        if self.splitter:
            counts, tags, sizes = self.splitter.split(text, codes, starts, ends)
            shifts = ends - (ends - starts).cumsum(dtype=np.int32)
            ends = sizes.cumsum(dtype=np.int32) + shifts.repeat(counts)
            starts = ends - sizes
        ids = self.types.number_spans(text, codes, starts, ends)
        if self._torn and (torn := self._torn.find(ids, counts)):
            tags[torn] = -counts[torn]
        chunks.extend(counts, tags, ids)
        self.types.is_full |= chunks.count > _MAX_CHUNKS or chunks.n_items > MAX_PIECES


@kernel
def _find_chunks(
    codes: np.ndarray,
    bounds: np.ndarray,
    spaces: np.ndarray,
    slots: np.ndarray,
    keys: np.ndarray,
    rows: np.ndarray,
) -> tuple[Any, int]:
    """Cut the texts into chunks, and count those and the ones that the table lacks.

    A chunk gets its key, its end, and its number in the table or else minus one less its start.
    """
    one = np.uint64(1)
    count = np.uint64(0)
    for text in range(len(bounds) - 1):
        # Words' lengths cannot be predicted, so this loop has no branch. A state is 0 in a word,
        # 1 in whitespace, and 2 at the one space that belongs to the word before it, or no text.
        state, key, start = np.uint8(2), HASH_START, np.uint64(0)
        for place in range(np.uint64(bounds[text]), np.uint64(bounds[text + 1])):
            code = codes[place]
            now = np.uint8(
                spaces[np.uint32(code if code < _LAST_SPACE else _LAST_SPACE)]
                + ((code == 32) & (state == 0))
            )
            keys[count], rows[_END, count], rows[_CHUNK, count] = key, place, start
            count += np.uint64((now != state) & (state != 2))
            stays = np.uint64(0) - np.uint64(now == state)
            key = hash_step((key & stays) | (HASH_START & ~stays), code)
            state, start = now, (start & stays) | (place & ~stays)
        keys[count], rows[_END, count], rows[_CHUNK, count] = key, bounds[text + 1], start
        count += np.uint64(state != 2)
    missing = 0
    for chunk in range(count):
        later = chunk + np.uint64(LOOK_AHEAD)
        if later < count:
            prefetch(slots, 2 * np.int64(home_slot(slots, keys[later])))
        found = slots[probe(slots, keys[chunk]), 1]
        if found:
            rows[_CHUNK, chunk] = found - one
        else:
            rows[_CHUNK, chunk], rows[_LISTED, missing] = -1 - rows[_CHUNK, chunk], chunk
            missing += 1
    return np.int64(count), missing


@kernel
def _write_tokens(
    codes: np.ndarray,
    count: int,
    heads: np.ndarray,
    items: np.ndarray,
    lengths: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
) -> tuple[Any, int]:
    """Write the tokens' rows, and turn `bounds` from characters into tokens.

    Chunks that have a tag are listed by their first token. Gives the number of tokens and of those
    chunks.
    """
    one, ahead, last = np.uint64(1), np.uint64(LOOK_AHEAD // 2), np.uint64(count - 1)
    token, chunk, tagged, text_end = np.uint64(0), np.uint64(0), 0, 0
    for text in range(len(bounds) - 1):
        text_start, text_end, first = text_end, bounds[text + 1], token
        offset = 0
        while chunk < np.uint64(count) and rows[_END, chunk] <= text_end:
            if chunk + ahead + ahead <= last:
                prefetch(heads, 2 * rows[_CHUNK, chunk + ahead + ahead])
                prefetch(items, heads[np.uint32(rows[_CHUNK, chunk + ahead]), 0])
            number, end = np.uint64(rows[_CHUNK, chunk]), rows[_END, chunk]
            item, stop = np.uint64(heads[number, 0]), np.uint64(heads[number + one, 0])
            rows[_LISTED, tagged], rows[_TAG, tagged] = token, heads[number, 1]
            tagged += heads[number, 1] != 0
            while True:
                rows[ID, token], rows[OFFSET, token] = items[item], offset
                rows[SPACE, token] = rows[SENT_START, token] = 0
                token, item = token + one, item + one
                if item == stop:
                    break
                offset += lengths[np.uint32(items[item - one])]
            is_spaced = end < text_end and codes[np.uint32(end)] == 32
            rows[SPACE, token - one], offset = is_spaced, end - text_start + is_spaced
            chunk += one
        bounds[text + 1], rows[SENT_START, first] = token, 1
    return np.int64(token), tagged
