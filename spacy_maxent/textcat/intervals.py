"""How far a share that was counted in a sample can be trusted."""

from typing import Any

import numpy as np
lazy from scipy.special import betaincinv


def lower_bound(hits: Any, total: Any, risk: float) -> np.ndarray:
    """Clopper and Pearson's bound, which the true share is under with a chance of `risk`."""
    misses = np.maximum(total - hits, 0)
    return np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), misses + 1, risk), 0.0)


def share_interval(hits: float, total: float) -> tuple[float, float]:
    """The 95% confidence interval of a share of `hits` in `total`."""
    low, high = lower_bound(hits, total, 0.025), 1 - lower_bound(total - hits, total, 0.025)
    return float(low), float(high)
