"""The components' explanations, reduced to what explanation.html shows."""

from typing import Any

from .shading import BLUE, ORANGE, by_weight

_MAX_FEATURES = 15
_MAX_WORDS = 2_000


def as_view(explanation: Any) -> dict[str, Any]:
    """Every explanation has `text` and `features`. A classifier's has weighted `words` too."""
    has_words = hasattr(explanation, "words")
    features = [
        (feature.name, feature.weight) if has_words else tuple(feature)
        for feature in explanation.features
    ]
    reason = getattr(explanation, "reason", "model")
    return {
        "subject": None if has_words else explanation.text,
        "label": getattr(explanation, "label", "sentence start"),
        "rival": getattr(explanation, "rival", None),
        "probability": explanation.probability,
        "reason": None if reason == "model" else reason,
        "words": by_weight(_weighted_words(explanation), BLUE, ORANGE) if has_words else [],
        "features": sorted(features, key=lambda feature: -abs(feature[1]))[:_MAX_FEATURES],
        "left_out": max(len(features) - _MAX_FEATURES, 0),
    }


def _weighted_words(explanation: Any) -> list[tuple[str, float]]:
    """Each word with the whitespace after it."""
    words, text = explanation.words[: _MAX_WORDS + 1], explanation.text
    starts = [word.offsets[0][0] - explanation.start_char for word in words] + [len(text)]
    found = [(text[starts[i] : starts[i + 1]], word.weight) for i, word in enumerate(words)]
    return found[:_MAX_WORDS] + [("…", 0.0)] * (len(found) > _MAX_WORDS)
