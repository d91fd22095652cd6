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
}
_WIDEST_INTERVAL = 0.1
_FEWEST_TEXTS = 10  # for a perplexity, which has no interval


def percent(share: float) -> str:
    return f"{share:.1%}"


def figure(value: float, metric: str) -> str:
    return f"{value:,.2f}" if metric == "perplexity" else percent(value)


def comparison(scores: dict[str, Any]) -> str:
    metric = scores["metric"]
    spread = f"95% interval {interval(scores)}; " if "interval" in scores else ""
    return (
        f"{metric} {figure(scores['score'], metric)} "
        f"({spread}baseline {figure(scores['baseline'], metric)}, for {scores['baseline_name']})"
    )


def interval(scores: dict[str, Any]) -> str:
    return " to ".join(map(percent, scores["interval"]))


def facts(scores: dict[str, Any]) -> list[tuple[str, str]]:
    """The scores beside the main one, as names and values."""
    names = _FACTS | ({"accuracy": "all labels right"} if scores.get("multilabel") else {})
    return [
        (name, percent(scores[key]))
        for key, name in names.items()
        if key in scores and name != scores["metric"]
    ]


def cautions(scores: dict[str, Any]) -> Iterator[str]:
    """What to know before relying on the scores."""
    low, high = scores.get("interval", (0, 0))
    if high - low > _WIDEST_INTERVAL or scores["texts"] < _FEWEST_TEXTS and not high:
        yield (
            f"Too few texts were scored ({scores['texts']:,}) to trust these figures. "
            "Score more before you rely on them."
        )


def scored_on(result: dict[str, Any]) -> str:
    """Which texts the scores of `train` or `evaluate` are about."""
    name = result.get("component")
    match result.get("scored_on", "dev"):
        case "dev":
            return f"These scores are on {result['data']}."
        case "folds":
            return (
                f"These scores are from {result['folds']}-fold cross-validation. "
                f"{name} was then trained on all the texts."
            )
        case "held_out" if result["saved_model_saw_held_out"]:
            return f"These scores are on a held-out part. {name} was then trained with that part."
        case "held_out":
            return "These scores are on a held-out part, which the saved model has not seen."
    return (
        f"Nothing was scored, since {result['not_scored_because']}. `evaluate` scores other texts."
    )


def share_of(shown: int, count: int, first: str | None) -> str:
    """How many of a list's entries are shown, and which come `first`."""
    if shown == count:
        return f"all {shown}" if shown > 1 else "the only one"
    return f"{shown} of {count:,}, " + (f"{first} first" if first else "in order")


def share_of_mistakes(scores: dict[str, Any], shown: int) -> str:
    first = None if scores["task"] in ("tagger", "ner") else "the worst"
    return share_of(shown, scores["mistake_count"], first)


def declined(entry: dict[str, Any]) -> str:
    return (
        f"labelled {entry['gold']}; the likeliest was {entry['predicted']}, "
        f"confidence {entry['confidence']:.2f}"
    )


def suspect(entry: dict[str, Any]) -> str:
    return (
        f"labelled {entry['given']} (probability {entry['probability']:.2f}), "
        f"but looks like {entry['predicted']}"
    )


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
            yield key.title(), assignments(found[key])
    for kind in ("text", "feature"):
        if columns := found.get(f"{kind}_columns"):
            yield f"{kind.title()} columns", listed(columns)
    if found.get("precision_target"):
        yield "Precision target", found["precision_target"]["message"]
    if found.get("routed"):
        yield _routing(found)
    if labels := found.get("label_names"):
        yield f"Labels ({len(labels):,})", listed(labels)
    if labels := found.get("unknown_labels"):
        yield "Labels that the model was not trained on", listed(labels)
    if counts := found.get("ngram_counts"):
        yield "Size", ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(counts, 1))
    if words := found.get("top_words"):
        commonest = listed([f"{word!r} {count:,}" for word, count in words], 1000)
        yield f"Commonest of {found['training_tokens']:,} tokens", commonest


def _routing(scores: dict[str, Any]) -> tuple[str, str]:
    counts, least = scores["routed"], scores["min_confidence"]
    names = {"right": "routed right", "wrong": "routed wrong", "declined": "declined"}
    text = ", ".join(
        f"{counts[key]:,} {name} ({percent(counts[key] / scores['texts'])})"
        for key, name in names.items()
    )
    if scores["other_label"] is not None:
        text += f", of which {counts['declined_rightly']:,} rightly, as {scores['other_label']}"
    return "With no confidence enough" if least is None else f"With min_confidence={least:g}", text


def assignments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_value(value)}" for name, value in values.items())


def listed(names: Sequence[str], limit: int = 20) -> str:
    return ", ".join(names[:limit]) + ", …" * (len(names) > limit)


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    text = value if value and isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 300 else f"{text[:299]}…"
