"""How scores are worded, on the page and in the terminal alike."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

_FACTS = {
    "precision": "precision",
    "recall": "recall",
    "pos_accuracy": "POS accuracy",
    "tag_accuracy": "TAG accuracy",
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "calibration_error": "calibration error",
    "oov_rate": "unknown words",
    "unanswered": "left unlabelled",
}


def percent(share: float) -> str:
    return f"{share:.1%}"


def figure(value: float, metric: str) -> str:
    return f"{value:,.2f}" if metric == "perplexity" else percent(value)


def comparison(scores: dict[str, Any]) -> str:
    metric = scores["metric"]
    return (
        f"{metric} {figure(scores['score'], metric)} "
        f"(baseline {figure(scores['baseline'], metric)}, for {scores['baseline_name']})"
    )


def facts(scores: dict[str, Any]) -> list[tuple[str, str]]:
    """The scores beside the main one, as names and values."""
    names = _FACTS | ({"accuracy": "all labels right"} if scores.get("multilabel") else {})
    return [
        (name, percent(scores[key]))
        for key, name in names.items()
        if key in scores and name != scores["metric"] and (scores[key] or key != "unanswered")
    ]


def location(entry: dict[str, Any]) -> str:
    """Where a text begins. In a .spacy file, the line is the Doc's number."""
    if entry["file"] in ("", "-"):
        return f"line {entry['line']}" if entry["line"] else ""
    name = "/".join(entry["file"].replace("\\", "/").rsplit("/", 2)[-2:])
    return f"{name}:{entry['line']}"


def share_of_mistakes(scores: dict[str, Any], shown: int) -> str:
    if shown == scores["mistake_count"]:
        return f"all {shown}" if shown > 1 else "the only one"
    which = "in order" if scores["task"] in ("tagger", "ner") else "the worst first"
    return f"{shown} of {scores['mistake_count']:,}, {which}"


def mistake(entry: dict[str, Any]) -> str:
    if "gold" in entry:
        what = f"{entry['predicted']} instead of {entry['gold']}"
    else:
        what = f"{entry['kind']} {entry.get('label', 'boundary')}"
    numbers = (f"{key} {entry[key]:.2f}" for key in ("confidence", "probability") if key in entry)
    return ", ".join([what, *numbers])


def band(entry: dict[str, Any]) -> str:
    return (
        f"Percentiles {entry['from_percentile']} to {entry['to_percentile']}: perplexity "
        f"{entry['lowest']:,.1f} to {entry['highest']:,.1f}, {entry['texts']:,} texts"
    )


def description(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Headings and lines about a component, for whichever of these its result holds."""
    for key in ("settings", "training"):
        if found.get(key):
            yield key.title(), ", ".join(f"{k}={_value(v)}" for k, v in found[key].items())
    if labels := found.get("label_names"):
        yield f"Labels ({len(labels):,})", listed(labels)
    if labels := found.get("unknown_labels"):
        yield "Labels that the model was not trained on", listed(labels)
    if counts := found.get("ngram_counts"):
        yield "Size", ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(counts, 1))
    if words := found.get("top_words"):
        commonest = listed([f"{word!r} {count:,}" for word, count in words], 1000)
        yield f"Commonest of {found['training_tokens']:,} tokens", commonest


def listed(names: Sequence[str], limit: int = 20) -> str:
    return ", ".join(names[:limit]) + ", …" * (len(names) > limit)


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    text = value if value and isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 300 else f"{text[:299]}…"
