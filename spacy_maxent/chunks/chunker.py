"""From texts to chunks."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..settings import check_choice, check_int
from ..splitting import cached_sentencizer
from ..tokens.reader import as_iterable
from . import costs
from .cohesion import price_cohesion
from .gaps import find_gaps
from .markdown import MarkdownBlocks, price_blocks, read_outline
from .sentences import price_sentences
from .sizes import EstimatedSizes, Length, Sizes, checked_length

# A text with up to this many characters for each unit of `max_size` is first tried as one chunk.
_LONGEST_UNIT = 7


class Chunk(NamedTuple):
    """`text` is `source[start:end]`. `headings` are the titles above it, outermost first."""

    text: str
    start: int
    end: int
    headings: tuple[str, ...]


def chunk(
    text: str,
    max_size: int = 1000,
    overlap: int = 0,
    length: Length = len,
    markup: str | None = None,
    lang: str = "en",
) -> list[Chunk]:
    """Cut a text into chunks of a bounded size, at the places where a cut does the least harm.

    text: a string of any length.
    max_size: the greatest `length` of a chunk, its overlap included.
    overlap: each chunk repeats whole sentences of the one before, up to this `length`.
    length: the size of a string, such as its number of tokens.
    markup: "markdown" keeps code blocks and tables whole, and gives chunks their `headings`.
    lang: spaCy's code for the language of the text.
    """
    return Chunker(max_size, overlap, length, lang).chunk_many([text], markup)[0]


@dataclass(frozen=True)
class Chunker:
    """The settings of `chunk`, checked once. It can be pickled if its `length` can."""

    max_size: int = 1000
    overlap: int = 0
    length: Length = len
    lang: str = "en"

    def __post_init__(self) -> None:
        check_int("max_size", self.max_size, 1)
        check_int("overlap", self.overlap, 0, self.max_size - 1)
        cached_sentencizer(self.lang)
        if not callable(self.length):
            raise ValueError(f"Set `length` to a function of a string, not {self.length!r:.60}.")

    def chunk_many(self, texts: Iterable[str], markup: str | None = None) -> list[list[Chunk]]:
        """The chunks of each text. This is faster than a call for each, and gives the same."""
        if markup is not None:
            check_choice("markup", markup, ["markdown"])
        results: list[list[Chunk]] = []
        long: list[tuple[int, MarkdownBlocks, Sizes]] = []
        for number, text in enumerate(as_iterable(texts)):
            if not isinstance(text, str):
                raise TypeError(f"A text to chunk must be a string, not {text!r:.60}.")
            outline = read_outline(text) if markup else MarkdownBlocks()
            body, start = text.strip(), len(text) - len(text.lstrip())
            results.append([])
            if body and self._is_one_chunk(body):
                results[-1] += [Chunk(body, start, start + len(body), outline.headings_at(start))]
            elif body:
                long.append((number, outline, self._sizes(text, outline)))
        price_sentences([sizes for *_, sizes in long], self.overlap, self.lang)
        for number, outline, sizes in long:
            results[number] = self._chunks(outline, sizes)
        return results

    def _is_one_chunk(self, text: str) -> bool:
        is_short = len(text) <= _LONGEST_UNIT * self.max_size
        return is_short and checked_length(self.length, text) <= self.max_size

    def _sizes(self, text: str, outline: MarkdownBlocks) -> Sizes:
        gaps = find_gaps(text, outline.heading_starts)
        if self.length is len:
            sizes = Sizes(gaps, self.max_size)
        else:
            sizes = EstimatedSizes(gaps, self.max_size, self.length)
        if outline.blocks:
            price_blocks(outline, gaps, sizes)
        return sizes

    def _chunks(self, outline: MarkdownBlocks, sizes: Sizes) -> list[Chunk]:
        gaps = sizes.gaps
        price_cohesion(gaps, self.lang)
        cuts = sizes.cuts(self.overlap)
        firsts = self._with_overlap(sizes, cuts) if self.overlap else cuts[:-1]
        starts, ends = gaps.starts[firsts].tolist(), gaps.ends[cuts[1:]].tolist()
        return [
            Chunk(gaps.text[start:end], start, end, outline.headings_at(start))
            for start, end in zip(starts, ends, strict=True)
        ]

    def _with_overlap(self, sizes: Sizes, cuts: list[int]) -> list[int]:
        """The gap at which each chunk starts, once it has as many earlier sentences as fit."""
        is_boundary = sizes.gaps.costs < costs.IN_SENTENCE
        earliest = sizes.overlap_gaps(self.overlap)
        firsts = [0]
        for cut, last in pairwise(cuts[1:]):
            lowest = max(earliest[cut], firsts[-1] + 1) if is_boundary[cut] else cut
            options = lowest + is_boundary[lowest:cut].nonzero()[0]
            options = options[sizes.ends[last] - sizes.starts[options] <= sizes.limit].tolist()
            # Estimates chose the options. Each one that fails rules out twice as many as the last.
            failed = 0
            while failed < len(options) and (
                sizes.measure(options[failed], cut) > self.overlap
                or sizes.measure(options[failed], last) > self.max_size
            ):
                failed = 2 * failed + 1
            firsts.append(options[failed] if failed < len(options) else cut)
        return firsts
