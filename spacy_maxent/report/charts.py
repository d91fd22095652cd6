"""The geometry of each chart. parts.html draws it as SVG."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

Point = Sequence[float]

_MAX_POINTS = 300
_MAX_MATRIX_LABELS = 25


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}"


def _percent(value: float) -> str:
    return f"{100 * value:.3g}%"


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    is_log: bool = False
    text: Callable[[float], str] = _number
    min_step: float = 0

    def share(self, value: float) -> float:
        """How far along the axis a value is, from 0 to 1."""
        scale = math.log10 if self.is_log else float
        length = scale(self.high) - scale(self.low)
        return (scale(value) - scale(self.low)) / length if length else 0.5

    def ticks(self) -> list[float]:
        """Round values, about five of them."""
        if self.is_log and self.high > 5 * self.low:
            first, last = math.floor(math.log10(self.low)), math.floor(math.log10(self.high))
            powers = range(first, last + 1, 1 + (last - first) // 6)
            factors = (1, 2, 5) if last - first < 3 else (1,)
            values = [factor * 10.0**power for power in powers for factor in factors]
        elif self.high > self.low:
            rough = max((self.high - self.low) / 5, self.min_step)
            unit = 10 ** math.floor(math.log10(rough))
            step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= 0.999 * rough)
            values = [step * (math.floor(self.low / step) + i) for i in range(8)]
        else:
            values = [self.low]
        return [v for v in values if self.low - 1e-9 <= v <= self.high + 1e-9]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    line: Sequence[Point] = ()
    dots: Sequence[tuple[float, float, float]] = ()  # with each one's radius
    bars: Sequence[tuple[float, float, float]] = ()  # left, right and height
    guide: Sequence[Point] = ()

    width: ClassVar[int] = 360
    height: ClassVar[int] = 240
    left: ClassVar[int] = 62
    right: ClassVar[int] = 342
    top: ClassVar[int] = 12
    bottom: ClassVar[int] = 196

    def across(self, value: float) -> float:
        return round(self.left + self.x.share(value) * (self.right - self.left), 1)

    def up(self, value: float) -> float:
        return round(self.bottom - self.y.share(value) * (self.bottom - self.top), 1)

    def path(self, points: Sequence[Point]) -> str:
        thinned = [*points[: -1 : 1 + len(points) // _MAX_POINTS], *points[-1:]]
        return " ".join(f"{self.across(x)},{self.up(y)}" for x, y in thinned)


def charts_of(result: dict[str, Any]) -> list[Chart]:
    """Every chart for which a component's result has the data."""
    makers: dict[str, Callable[[Any], Chart | None]] = {
        "coverage_curve": _coverage,
        "calibration": _calibration,
        "histogram": _histogram,
        "zipf": _zipf,
        "objectives": _training_curve,
    }
    found = [make(result[key]) for key, make in makers.items() if result.get(key)]
    if result.get("percentiles") and "histogram" not in result:
        found.append(_percentiles(result["percentiles"]))
    return [chart for chart in found if chart is not None]


def _coverage(rows: list[dict[str, Any]]) -> Chart:
    points = [(row["coverage"], row["accuracy"]) for row in rows]
    lowest = min(math.floor(20 * min(y for _, y in points)) / 20, 0.95)
    return Chart(
        "Accuracy against coverage",
        Axis("share of texts, most confident first", 0, 1, text=_percent),
        Axis("accuracy", lowest, 1, text=_percent),
        line=points,
        dots=[(*points[0], 3)],
    )


def _calibration(bins: list[dict[str, Any]]) -> Chart:
    most = max(row["texts"] for row in bins)
    dots = [
        (b["confidence"], b["accuracy"], round(2 + 6 * (b["texts"] / most) ** 0.5)) for b in bins
    ]
    return Chart(
        "Calibration",
        Axis("confidence (larger dots hold more texts)", 0, 1, text=_percent),
        Axis("accuracy", 0, 1, text=_percent),
        dots=dots,
        guide=[(0, 0), (1, 1)],
    )


def _histogram(histogram: dict[str, Any]) -> Chart:
    edges, counts = histogram["edges"], histogram["counts"]
    return Chart(
        "Perplexity of each text",
        Axis("perplexity", edges[0], edges[-1], is_log=True),
        Axis("texts", 0, max(*counts, 1), min_step=1),
        bars=list(zip(edges, edges[1:], counts, strict=False)),
    )


def _percentiles(values: list[float]) -> Chart | None:
    points = [point for point in enumerate(values) if math.isfinite(point[1])]
    if not points:
        return None
    perplexity = Axis("perplexity", points[0][1], points[-1][1], is_log=True)
    return Chart("Perplexity of held-out texts", Axis("percentile", 0, 100), perplexity, points)


def _zipf(points: list[Point]) -> Chart:
    ranks, most = points[-1][0], points[0][1]
    last = min(ranks, most)
    return Chart(
        "Training words, beside Zipf's law",
        Axis("rank", 1, ranks, is_log=True, min_step=1),
        Axis("occurrences", 1, most, is_log=True, min_step=1),
        dots=[(rank, count, 2) for rank, count in points if count],
        guide=[(1, most), (last, most / last)],
    )


def _training_curve(objectives: list[float]) -> Chart:
    return Chart(
        "Training curve",
        Axis("iteration", 0, len(objectives) - 1, min_step=1),
        Axis("penalised loss", min(0, *objectives), max(objectives)),
        line=list(enumerate(objectives)),
    )


class Matrix(NamedTuple):
    labels: list[str]
    rows: list[list[tuple[int, float]]]  # each cell's count, and its share of the true label's
    left_out: int


def confusion_matrix(cells: list[dict[str, Any]]) -> Matrix:
    """Of many labels, those of the largest confusions."""
    ranked = sorted(cells, key=lambda cell: (cell["gold"] == cell["predicted"], -cell["count"]))
    everything = list(
        dict.fromkeys(cell[side] for cell in ranked for side in ("gold", "predicted"))
    )
    labels = sorted(everything[:_MAX_MATRIX_LABELS])
    counts = {(cell["gold"], cell["predicted"]): cell["count"] for cell in cells}
    rows = []
    for gold in labels:
        total = sum(cell["count"] for cell in cells if cell["gold"] == gold) or 1
        found = [counts.get((gold, predicted), 0) for predicted in labels]
        rows.append([(count, count / total) for count in found])
    return Matrix(labels, rows, len(everything) - len(labels))
