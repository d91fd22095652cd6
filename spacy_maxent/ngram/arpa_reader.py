"""Reading an ARPA file. Memory follows what the file holds, never what its header claims."""

import lzma
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
from smart_open.compression import compression_wrapper

from .arpa_lines import LineError, Lines, read_lines
from .backoff import BackoffModel
from .corpus import LOG10_ZERO, MARKERS, MISSING_UNKNOWN, NO_HISTORY, UNKNOWN, finite_log10
from .table import MAX_ORDER, Level, Table

_COUNT = re.compile(rb"ngram (\d{1,18}) ?= ?(\d{1,18})")
_ROUNDING = 1e-3  # IRSTLM writes log probabilities slightly above 0
_OTHER_FORMATS = {
    b"mmap lm": "a binary KenLM model, which cannot be read: use the ARPA file it was built from",
    b"iARPA": "IRSTLM's intermediate format: convert it with `compile-lm --text=yes`",
    b"qARPA": "IRSTLM's quantised format: use the ARPA file it was built from",
}


@dataclass
class _Section:
    ids: np.ndarray  # int32 (n-grams, order)
    values: np.ndarray  # float32 (n-grams)
    backoffs: np.ndarray  # float32 (n-grams)
    numbers: np.ndarray  # (n-grams) of their lines


def read_arpa(path: Path) -> BackoffModel:
    with path.open("rb") as raw, compression_wrapper(raw, "rb", filename=path.name.lower()) as file:
        try:
            _check_format(raw.peek(), 1)  # a binary file may have no line break for megabytes
            words, sections = _parse(read_lines(file))
            return BackoffModel(words, _table(sections, len(words)), "arpa")
        except LineError as error:
            raise ValueError("{}, line {}: {}.".format(path, *error.args)) from None
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"{path} cannot be read or decompressed: {error}") from error


def _parse(stream: Iterator[Lines]) -> tuple[list[str], list[_Section]]:
    last = _skip_preamble(stream)
    promised: list[int] = []
    ids = {marker.encode(): id_ for id_, marker in enumerate(MARKERS)}
    sections: list[_Section] = []
    parts: list[_Section] = []
    order = found = 0
    for lines in stream:
        last = lines.numbers[-1]
        if lines.is_heading:
            if order:
                if found != promised[order - 1]:
                    fault = f"the header promises {promised[order - 1]} {order}-grams"
                    raise LineError(last, f"{fault}, and there are {found}")
                sections.append(_joined(parts, order))
            if order == 1:
                words = _vocabulary(sections[0], ids, last)
            order, found, parts = order + 1, 0, []
            wanted = f"\\{order}-grams:" if order <= len(promised) else "\\end\\"
            if not promised or lines.text().lower() != wanted.encode():
                lines.check(np.zeros(1), f"expected {wanted if promised else 'ngram 1=COUNT'}")
            if order > len(promised):
                return words, sections
        elif order:
            parts.append(_read_ngrams(lines, order, ids))
            found += len(lines.starts)
        else:
            _read_counts(lines, promised)
    raise LineError(last, "the file ends before \\end\\, so it was probably cut short")


def _skip_preamble(stream: Iterator[Lines]) -> int:
    for lines in stream:
        if lines.text().lower() == b"\\data\\":
            return lines.numbers[0]
        _check_format(lines.text(), lines.numbers[0])
    raise LineError(
        1,
        "there is no \\data\\ line. An ARPA file is UTF-8 text; if it is compressed, its name "
        "must end in .gz, .bz2 or .xz",
    )


def _check_format(text: bytes, line: int) -> None:
    for start, name in _OTHER_FORMATS.items():
        if text.startswith(start):
            raise LineError(line, f"this is {name}")


def _read_counts(lines: Lines, promised: list[int]) -> None:
    for line, number in enumerate(lines.numbers):
        match = _COUNT.fullmatch(lines.text(line).lower())
        if not match or int(match[1]) != len(promised) + 1:
            raise LineError(number, f"expected ngram {len(promised) + 1}=COUNT")
        if len(promised) == MAX_ORDER:
            raise LineError(number, f"the highest order that can be read is {MAX_ORDER}")
        promised.append(int(match[2]))


def _read_ngrams(lines: Lines, order: int, ids: dict[bytes, int]) -> _Section:
    has_backoff = lines.widths == order + 2
    lines.check(
        has_backoff | (lines.widths == order + 1),
        f"expected a log10 probability, {order} word(s) and perhaps a back-off weight",
    )
    values = _numbers(lines.fields[lines.starts])
    lines.check(values <= _ROUNDING, "the log10 probability is not a number up to 0")
    backoffs = np.zeros(len(values))
    backoffs[has_backoff] = _numbers(lines.fields[lines.starts[has_backoff] + order + 1])
    lines.check(backoffs <= -LOG10_ZERO, "the back-off weight is not a number up to 99")
    words = lines.fields[(lines.starts[:, None] + np.arange(1, order + 1)).ravel()].tolist()
    if order == 1:
        is_text = [word.decode(errors="ignore").encode() == word for word in words]
        lines.check(np.array(is_text), "the word is not UTF-8 (convert the file with iconv)")
        found = np.array([ids.setdefault(word, len(ids)) for word in words], np.int32)
    else:
        found = np.fromiter(map(ids.get, words, repeat(-1)), np.int32, len(words))
    found = found.reshape(-1, order)
    lines.check(found.min(axis=1) >= 0, "a word is not among the 1-grams")
    values, backoffs = finite_log10(values), finite_log10(backoffs)
    return _Section(
        found, np.minimum(values, 0).astype(np.float32), backoffs.astype(np.float32), lines.numbers
    )


def _numbers(fields: np.ndarray) -> np.ndarray:
    """NaN for a field that is not a number."""
    try:
        return fields.astype(float)
    except ValueError:
        if len(fields) == 1:
            return np.array([np.nan])
        first, second = np.array_split(fields, 2)
        head = _numbers(first)  # only the first fault is reported
        return np.r_[head, np.zeros(len(second)) if np.isnan(head).any() else _numbers(second)]


def _joined(parts: list[_Section], order: int) -> _Section:
    none = np.zeros(0, np.float32)
    parts = parts or [_Section(np.zeros((0, order), np.int32), none, none, none)]
    return _Section(
        *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
    )


def _vocabulary(unigrams: _Section, ids: dict[bytes, int], line: int) -> list[str]:
    """The words by id. Where only <UNK> is listed, it becomes the unknown word."""
    for id_, marker in enumerate(MARKERS[:UNKNOWN]):
        if id_ not in unigrams.ids:
            raise LineError(
                line, f"{marker} is not among the 1-grams: build the model with sentence markers"
            )
    words = [word.decode() for word in ids]
    if b"<UNK>" in ids and UNKNOWN not in unigrams.ids:
        capitals = ids[b"<UNK>"]
        unigrams.ids[unigrams.ids == capitals] = UNKNOWN
        unigrams.ids[unigrams.ids > capitals] -= 1
        del words[capitals]
        ids.update({word.encode(): id_ for id_, word in enumerate(words)} | {b"<UNK>": UNKNOWN})
    return words


def _table(sections: list[_Section], word_count: int) -> Table:
    """A history that the file leaves out is added, with the probability that backing off gives."""
    levels: list[Level] = []
    backoffs = np.zeros(1, np.float32)
    # For each section, the entry of each n-gram's first words in the latest level.
    prefixes = [section.ids[:, 0] for section in sections]
    keys = np.arange(word_count)
    for n, section in enumerate(sections, 1):
        if n > 1:
            keys, prefixes = _extend(prefixes[1:], sections[n - 1 :], n, word_count)
        _check_distinct(prefixes[0], section)
        values = np.full(len(keys), np.nan if n > 1 else MISSING_UNKNOWN, np.float32)
        values[prefixes[0]] = section.values
        histories, words = np.divmod(keys, word_count)
        bounds = np.searchsorted(histories, np.arange(len(backoffs) + 1))
        for entries, longer in zip(prefixes[1:], sections[n:], strict=True):
            rows = np.flatnonzero(np.isnan(values[entries]))
            if len(rows):
                stream = longer.ids[rows, :n].copy()
                stream[:, 0] = NO_HISTORY
                below = Table.build(list(levels)).score(stream.ravel())[0][n - 1 :: n]
                values[entries[rows]] = backoffs[histories[entries[rows]]] + below
        levels.append(Level(bounds.astype(np.int32), words.astype(np.int32), values, backoffs))
        backoffs = np.zeros(len(keys), np.float32)
        backoffs[prefixes[0]] = section.backoffs
    sections.clear()
    return Table.build(levels)


def _extend(
    prefixes: list[np.ndarray], sections: list[_Section], n: int, word_count: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The sorted keys of all distinct prefixes of `n` words, and each n-gram's place among them."""
    keys = np.concatenate(prefixes, dtype=np.int64)
    keys *= word_count
    keys += np.concatenate([section.ids[:, n - 1] for section in sections])
    keys, entries = np.unique(keys, return_inverse=True)
    return keys, np.split(
        entries.astype(np.int32), np.cumsum([len(p) for p in prefixes[:-1]], dtype=int)
    )


def _check_distinct(entries: np.ndarray, section: _Section) -> None:
    counts = np.bincount(entries)
    if counts.max(initial=0) > 1:
        first, second = section.numbers[entries == counts.argmax()][:2]
        raise LineError(second, f"this n-gram is already on line {first}")
