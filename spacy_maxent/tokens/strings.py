"""Tokens from strings: a compiled loop cuts at whitespace, and looks each chunk's tokens up."""

from functools import cached_property
from itertools import accumulate, chain
from operator import is_

import numpy as np
from spacy.tokenizer import Tokenizer

from ..compiled import kernel, prefetch
from ..key_table import LOOK_AHEAD, KeyTable, home_slot, probe
from .batch import ID, OFFSET, SENT_START, SPACE, TokenBatch
from .rules import WARM_UP, Rules, settings_of
from .skeletons import Skeletons
from .types import HASH_START, WordTypes, code_points, hash_step, with_room

BATCH_CHARACTERS = 120_000
MAX_CHARACTERS = 2**30  # in one text, as in spaCy
_MAX_CHUNKS = 500_000
_MAX_SKELETONS = 200_000
_MAX_PIECES = 4_000_000
_LAST_SPACE = 0x3001  # no later character is whitespace
# The rows of the kernel's working array, after those of the tokens. The first two are by chunk.
_END, _CHUNK, _MISSING, _TORN, _SPECIAL = range(4, 9)
_NO_SPECIAL = -1


def space_table(characters: str) -> np.ndarray:
    table = np.zeros(_LAST_SPACE + 1, np.uint8)
    table[code_points(characters)] = 1
    return table


_UNICODE_SPACES = space_table("".join(filter(str.isspace, map(chr, range(_LAST_SPACE)))))


class Lists:
    """Numbered lists of integers. Row `i` of `heads` is list `i`'s start in `items`, and a tag."""

    def __init__(self) -> None:
        self.keys = KeyTable()
        self.heads, self.items = np.zeros((1, 2), np.int32), np.zeros(0, np.int32)
        self.count = self.n_items = 0

    def extend(self, sizes: np.ndarray, tags: np.ndarray, items: np.ndarray) -> None:
        count, n_items = self.count + len(sizes), self.n_items + len(items)
        self.heads, self.items = with_room(self.heads, count + 1), with_room(self.items, n_items)
        self.heads[self.count : count, 1] = tags
        self.heads[self.count + 1 : count + 1, 0] = self.n_items + sizes.cumsum()
        self.items[self.n_items : n_items] = items
        self.count, self.n_items = count, n_items


class ChunkSplitter:
    """Finds the sizes of new chunks' tokens: by the rules, or from a chunk of the same skeleton."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.used_specials: list[str] = []
        self._special_numbers: dict[str, int] = {}
        self._seen = 0
        self._known = Lists()  # the sizes for each skeleton; empty where its chunks differ

    @cached_property
    def _skeletons(self) -> Skeletons | None:
        self.rules.speed_up()
        return Skeletons.of(self.rules)

    def split(
        self, text: str, codes: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each chunk its number of tokens and its special case; and the sizes of all tokens."""
        self._seen += len(starts)
        skeletons = self._skeletons if self._seen > WARM_UP else None
        if skeletons is None or len(starts) == 1:
            return self._by_rules(text, starts, ends)
        if self._known.count > _MAX_SKELETONS or self._known.n_items > _MAX_PIECES:
            self._known = Lists()
        known = self._known
        numbers, new = known.keys.add(skeletons.keys(codes, starts, ends))
        if len(new):
            known.extend(*self._by_rules(text, starts[new], ends[new], skeletons))
        firsts, specials = known.heads.take(numbers, 0).T
        counts, items = known.heads[numbers + 1, 0] - firsts, known.items
        if len(odd := (counts == 0).nonzero()[0]):
            counts[odd], specials[odd], sizes = self._by_rules(text, starts[odd], ends[odd])
            items = known.items = with_room(items, known.n_items + len(sizes))
            items[known.n_items : known.n_items + len(sizes)] = sizes  # past the lists' end
            firsts[odd] = known.n_items + counts[odd].cumsum() - counts[odd]
        places = (firsts + counts - counts.cumsum()).repeat(counts)
        return counts, specials, items[places + np.arange(len(places))]

    def is_stale(self, tokenizer: Tokenizer, used: list[int] | None) -> bool:
        """Whether one of these special cases, or any, has since been given other tokens."""
        now, then = tokenizer.rules, self.rules.specials
        if used is None:
            return not all(map(is_, now.values(), then.values(), strict=False))
        return any(
            now[text] is not then[text] for text in map(self.used_specials.__getitem__, used)
        )

    def _by_rules(
        self, text: str, starts: np.ndarray, ends: np.ndarray, skeletons: Skeletons | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        counts, specials, all_sizes = [], [], []
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            pieces, special = self.rules.split(chunk := text[start:end])
            sizes = list(map(len, pieces))
            if skeletons and not skeletons.is_typical(chunk, sizes):
                sizes = []
            if special and special not in self._special_numbers:
                self._special_numbers[special] = len(self.used_specials)
                self.used_specials.append(special)
            counts.append(len(sizes))
            specials.append(self._special_numbers[special] if special else _NO_SPECIAL)
            all_sizes += sizes
        return np.array(counts), np.array(specials), np.array(all_sizes, np.int32)


class ChunkTable:
    """The tokens of every chunk that was met, as types. With no `splitter`, a chunk is a token."""

    def __init__(
        self, types: WordTypes, splitter: ChunkSplitter | None, spaces: np.ndarray = _UNICODE_SPACES
    ) -> None:
        self.types, self.splitter, self._spaces = types, splitter, spaces
        self._chunks = Lists()
        self._work = _new_work(0)
        # The first two tokens of each torn special case. One of a single token is listed twice.
        self._pairs, self._has_singles = KeyTable(8000), False
        if splitter:
            rules = splitter.rules
            pairs = [phrase for phrase in rules.phrases if len(phrase) == 2]
            singles = [
                phrase * 2
                for phrase, is_whole in rules.phrases.items()
                if is_whole and len(phrase) == 1 and len(rules.specials.get(phrase[0], ())) > 1
            ]
            ids = types.number(list(chain.from_iterable(pairs + singles))).astype(np.uint64)
            self._pairs.add((ids[::2] << np.uint64(32) | ids[1::2])[:, None])
            self._has_singles = bool(singles)

    def read(self, texts: list[str], tokenizer: Tokenizer | None) -> TokenBatch | None:
        """The batch, or None if `tokenizer` no longer has the rules that this table is for."""
        text, splitter = "".join(texts), self.splitter
        if splitter and settings_of(tokenizer) != splitter.rules.settings:
            return None
        if len(text) >= MAX_CHARACTERS:
            raise ValueError(f"A text can have {MAX_CHARACTERS:,} characters at most. Cut it up.")
        work = self._work
        if len(text) >= len(work[0]):
            work = _new_work(len(text))
            if len(text) < 4 * BATCH_CHARACTERS:
                self._work = work
        keys, rows = work
        codes, bounds = code_points(text), np.array([0, *accumulate(map(len, texts))])
        chunks, types = self._chunks, self.types
        count, missing = _find_chunks(codes, bounds, self._spaces, chunks.keys.slots, keys, rows)
        if missing:
            self._learn(text, codes, keys, rows, rows[_MISSING, :missing])
        size, torn, specials = _write_tokens(
            codes, count, chunks.heads, chunks.items, types.lengths,
            self._pairs.slots, self._has_singles, bounds, rows,
        )  # fmt: skip
        batch = TokenBatch(types, rows[:_END, :size].copy(), bounds)
        batch.texts = texts
        if splitter and (torn or specials):
            used = None if torn or specials > 100 else rows[_SPECIAL, :specials].tolist()
            if splitter.is_stale(tokenizer, used):
                return None
            if torn:
                _mend(batch, splitter.rules, rows[_TORN, :torn])
        return batch

    def _learn(
        self, text: str, codes: np.ndarray, keys: np.ndarray, rows: np.ndarray, missing: np.ndarray
    ) -> None:
        chunks = self._chunks
        starts = -1 - rows[_CHUNK].take(missing)
        rows[_CHUNK, missing], new = chunks.keys.add(keys.take(missing)[:, None])
        starts, ends = starts.take(new), rows[_END].take(missing.take(new))
        if self.splitter is None:
            counts, specials = np.ones(len(new), int), np.full(len(new), _NO_SPECIAL)
        else:
            counts, specials, sizes = self.splitter.split(text, codes, starts, ends)
            shifts = ends - (ends - starts).cumsum(dtype=np.int32)
            ends = sizes.cumsum(dtype=np.int32) + shifts.repeat(counts)
            starts = ends - sizes
        chunks.extend(counts, specials, self.types.number_spans(text, codes, starts, ends))
        self.types.is_full |= chunks.count > _MAX_CHUNKS or chunks.n_items > _MAX_PIECES


def _new_work(characters: int) -> tuple[np.ndarray, np.ndarray]:
    size = characters + min(characters, BATCH_CHARACTERS) + 1
    return np.empty(size, np.uint64), np.empty((_SPECIAL + 1, size), np.int32)


def _mend(batch: TokenBatch, rules: Rules, starts: np.ndarray) -> None:
    """Restore the special cases that may start at these tokens, as spaCy's last step does."""
    # Each stretch reaches from a start to the end of the longest phrase, or of the text.
    limits = batch.bounds[batch.bounds.searchsorted(starts, "right")]
    stretches: list[list[int]] = []
    for start, limit in zip(starts.tolist(), limits.tolist(), strict=True):
        if not stretches or start >= stretches[-1][1]:
            stretches.append([start, 0])
        stretches[-1][1] = min(start + rules.longest_phrase, limit)
        stretches[-1].append(start - stretches[-1][0])
    changes, strings = [], batch.types.strings
    for first, end, *places in stretches:
        tokens = [strings[word] for word in batch.ids[first:end].tolist()]
        for a, b, pieces in rules.mend(tokens, batch.spaces[first:end].tolist(), places):
            if pieces != tokens[a:b]:
                changes.append((first + a, first + b, pieces))
    batch.replace(changes)


@kernel
def _find_chunks(
    codes: np.ndarray,
    bounds: np.ndarray,
    spaces: np.ndarray,
    slots: np.ndarray,
    keys: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, int]:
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
            rows[_CHUNK, chunk], rows[_MISSING, missing] = -1 - rows[_CHUNK, chunk], chunk
            missing += 1
    return np.int64(count), missing


@kernel
def _write_tokens(
    codes: np.ndarray,
    count: int,
    heads: np.ndarray,
    items: np.ndarray,
    lengths: np.ndarray,
    pairs: np.ndarray,
    has_singles: bool,
    bounds: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, int, int]:
    """Write the tokens' rows, and turn `bounds` from characters into tokens.

    Counts the tokens, those at which a torn special case may start, and the special cases used.
    """
    one = np.uint64(1)
    token, chunk, torn, specials, text_end = np.uint64(0), np.uint64(0), 0, 0, 0
    for text in range(len(bounds) - 1):
        text_start, text_end, first = text_end, bounds[text + 1], token
        offset = 0
        while chunk < np.uint64(count) and rows[_END, chunk] <= text_end:
            number, end = np.uint64(rows[_CHUNK, chunk]), rows[_END, chunk]
            if chunk + np.uint64(8) < np.uint64(count):
                prefetch(heads, 2 * rows[_CHUNK, chunk + np.uint64(8)])
            item, stop = np.uint64(heads[number, 0]), np.uint64(heads[number + one, 0])
            while True:
                rows[ID, token], rows[OFFSET, token] = items[item], offset
                rows[SPACE, token] = rows[SENT_START, token] = 0
                token, item = token + one, item + one
                if item == stop:
                    break
                offset += lengths[np.uint32(items[item - one])]
            is_spaced = end < text_end and codes[np.uint32(end)] == 32
            rows[SPACE, token - one], offset = is_spaced, end - text_start + is_spaced
            rows[_SPECIAL, specials] = heads[number, 1]
            specials += heads[number, 1] != _NO_SPECIAL
            chunk += one
        bounds[text + 1], rows[SENT_START, first] = token, 1
        for place in range(first, token):
            word = np.uint64(rows[ID, place])
            key = word << np.uint64(32)
            if (
                place + one < token
                and pairs[probe(pairs, key | np.uint64(rows[ID, place + one])), 1]
            ) or (has_singles and pairs[probe(pairs, key | word), 1]):
                rows[_TORN, torn] = place
                torn += 1
    return np.int64(token), torn, specials
