"""Scores and mistakes as the terminal shows them. The report and the JSON hold more of each."""

from collections.abc import Callable, Iterator
from typing import Any

from ..report import wording
from ..report.wording import percent
from .terminal import one_line, table

_LABELS = 15
_CONFUSIONS = 5
_MISTAKES = 10
_DECLINED = 3


def describe_scores(components: dict[str, dict[str, Any]]) -> Iterator[str]:
    for name, scores in components.items():
        yield f"{name} on {scores['texts']:,} texts: {wording.comparison(scores)}"
        if details := wording.facts(scores):
            yield "  " + ", ".join(f"{fact} {value}" for fact, value in details)
        yield from (f"  {heading}: {text}" for heading, text in wording.description(scores))
        yield from (f"  {line}" for line in wording.cautions(scores))
        # Out of fold, overlaps and suspects are the confusions and mistakes in a more useful form.
        errors = (
            (_overlaps, _suspects) if "suspects" in scores else (_confusions, _mistakes, _declined)
        )
        for section in _labels, _coverage, *errors, _bands:
            if lines := list(section(scores)):
                yield from ("", *lines)
        yield ""


def _labels(scores: dict[str, Any]) -> Iterator[str]:
    if labels := list(scores.get("labels", {}).items()):
        if len(labels) > _LABELS:
            yield f"The weakest {_LABELS} of {len(labels):,} labels:"
            labels = sorted(labels, key=lambda item: item[1]["f1"])[:_LABELS]
        rows = (
            [
                label,
                *(percent(s[key]) for key in ("precision", "recall", "f1")),
                f"{s['support']:,}",
            ]
            for label, s in labels
        )
        yield from table(["label", "precision", "recall", "F1", "in data"], rows)


def _confusions(scores: dict[str, Any]) -> Iterator[str]:
    if cells := [
        cell for cell in scores.get("confusions", ()) if cell["gold"] != cell["predicted"]
    ]:
        yield "Most often confused:"
        rows = ([c["gold"], c["predicted"], f"{c['count']:,}"] for c in cells[:_CONFUSIONS])
        yield from table(["true", "predicted", "times"], rows)


def _overlaps(scores: dict[str, Any]) -> Iterator[str]:
    if pairs := scores["overlaps"][:_CONFUSIONS]:
        yield "Labels that overlap:"
        rows = ([p["first"], p["second"], f"{p['texts']:,}", percent(p["share"])] for p in pairs)
        yield from table(["label", "and", "texts mixed up", "share of theirs"], rows)


def _coverage(scores: dict[str, Any]) -> Iterator[str]:
    if scores.get("coverage"):
        yield "If a person takes over below a confidence:"
        rows = (
            [
                f"{row['confidence']:.2f}",
                percent(row["coverage"]),
                percent(row["accuracy"]),
                f"{row['mistakes']:,}",
            ]
            for row in scores["coverage"]
        )
        yield from table(["confidence", "model handles", "its accuracy", "its mistakes"], rows)


def _mistakes(scores: dict[str, Any]) -> Iterator[str]:
    if mistakes := scores.get("mistakes", [])[:_MISTAKES]:
        yield f"Mistakes ({wording.share_of_mistakes(scores, len(mistakes))}):"
    yield from _entries(mistakes, wording.mistake)


def _declined(scores: dict[str, Any]) -> Iterator[str]:
    if declined := scores.get("declined", [])[:_DECLINED]:
        share = wording.share_of(len(declined), scores["declined_count"], "the surest")
        yield f"Declined ({share}):"
    yield from _entries(declined, wording.declined)


def _suspects(scores: dict[str, Any]) -> Iterator[str]:
    if suspects := scores["suspects"][:_MISTAKES]:
        share = wording.share_of(len(suspects), scores["suspect_count"], "the likeliest")
        yield f"Labels that may be wrong ({share}):"
    yield from _entries(suspects, wording.suspect)


def _entries(entries: list[dict[str, Any]], worded: Callable[[Any], str]) -> Iterator[str]:
    for entry in entries:
        text = entry["text"]
        if "before" in entry:
            text = entry["before"] + (f"[{text}]" if text else "|| ") + entry["after"]
        yield f"  {entry['place']}: {worded(entry)}"
        yield f"      {one_line(text, 180)}"


def _bands(scores: dict[str, Any]) -> Iterator[str]:
    for band in scores.get("bands", ()):
        yield wording.band(band)
        for sample in band["samples"]:
            yield f"  {sample['perplexity']:>10,.1f}  {one_line(sample['text'], 110)}"
