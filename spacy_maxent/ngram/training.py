"""The ways to a fitted model: from numbered text, from an ARPA file, or from other models."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .arpa_reader import read_arpa
from .corpus import Corpus
from .fitted import FittedLM
from .memory import describe
from .mixture import Mixture
from .smoothing import Smoothing
from .subwords import Subwords, are_pieces
from .units import Units


def within_limit(
    shards: Iterable[Corpus], smoothing: Smoothing, order: int, memory: int
) -> Iterator[Corpus]:
    """The same shards, refused as soon as they pass what the method can do in this memory."""
    room = limit = smoothing.max_tokens(memory, order)
    for shard in shards:
        if (room := room - len(shard.stream)) < 0:
            other = ", or choose a count-based `smoothing`" * (smoothing.name == "maxent")
            raise MemoryError(
                f"In {describe(memory)} of memory, '{smoothing.name}' can train a {order}-gram "
                f"model on at most {limit:,} tokens, and the text has more. Raise `memory`, or "
                f"train on a sample{other}."
            )
        yield shard


def read_subwords(path: str | Path) -> Subwords:
    try:
        return Subwords(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def import_arpa(path: Path, units: Units, sentencepiece: str | Path | None) -> FittedLM:
    """Words are looked up as they are written, so that scores are those of other toolkits."""
    subwords = None if sentencepiece is None else read_subwords(sentencepiece)
    ngrams = read_arpa(path)
    if subwords is None and (units.unit == "subword" or are_pieces(ngrams.words)):
        raise ValueError(
            f"{path} counts SentencePiece pieces, which spaCy's tokens will not match. Give the "
            "SentencePiece model that made them: from_arpa(path, sentencepiece='NAME.model'), or "
            "--sentencepiece NAME.model on the command line."
        )
    if subwords is not None and not subwords.has_made(ngrams.words):
        raise ValueError(
            f"Most words of {path} are not pieces of {sentencepiece}. Give the SentencePiece "
            "model that its text was cut with."
        )
    unit = units.unit if subwords is None else "subword"
    return FittedLM(ngrams, Units(units.attribute, unit, subwords, is_plain=False))


def even_mixture(parts: Sequence[FittedLM]) -> tuple[FittedLM, Mixture]:
    kinds = {(part.units.attribute.name, part.units.unit, part.units.subwords) for part in parts}
    if len(parts) < 2 or len(kinds) > 1:
        raise ValueError(
            "Mix two or more models that have the same `attr` and `unit`, and for subwords the "
            "same SentencePiece model."
        )
    units = replace(parts[0].units, is_plain=all(part.units.is_plain for part in parts))
    mixture = Mixture.even([part.ngrams for part in parts])
    return FittedLM(mixture, units), mixture
