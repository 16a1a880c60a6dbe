"""Whether one quantity has changed over a series of shots."""

from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats

RECENT_SHOTS = 200
FEWEST_SHOTS = 30
# A p-value. It is so small because a dozen quantities are tested at every split, and again
# after every shot.
_SIGNIFICANCE = 1e-6
# A few wild values must not decide where a series is split.
_KEPT_PERCENTILES = 2, 98
# A step is compared with decays. These are their lifetimes, and how long before the step they
# start, both in shots.
_LIFETIMES, _HEAD_STARTS = np.array([60, 120, 240, 480]), np.arange(0, 200, 8)
# In chi-square. On simulated counts, one decaying scan in a hundred gives a step this lead.
_CLEAR_LEAD = 20


class Quantity(NamedTuple):
    """`values` has one a shot, oldest first, or NaN. Those of a share, in %, are 0 or 100.

    A change counts from `tolerance` on: a fraction of the earlier level if `is_relative`, and else
    in the quantity's unit. One that `is_scanned` is expected to follow the experiment's variables.
    """

    name: str
    meaning: str
    unit: str
    values: Floats
    tolerance: float
    is_relative: bool = False
    is_scanned: bool = False
    is_share: bool = False

    def level(self, values: Floats) -> float:
        return float(values.mean() if self.is_share else np.median(values))

    def stretches(self, values: Floats) -> Floats:
        """Return the level in each stretch of the fewest shots that show one."""
        parts = np.array_split(values, max(len(values) // FEWEST_SHOTS, 1))
        return np.array([*map(self.level, parts)])


class Shift(NamedTuple):
    """The level was `before` until `shots_ago`. From `low` to `high` it counts as the same."""

    is_real: bool
    before: float
    low: float
    high: float
    recent: Floats
    shots_ago: int


def likeliest_change(quantity: Quantity) -> Shift | None:
    """Compare the latest values with those before the best split. None if there are too few."""
    (places,) = np.isfinite(quantity.values).nonzero()
    if len(values := quantity.values[places]) < 2 * FEWEST_SHOTS:
        return None
    split = _best_split(values)
    earlier, recent = values[:split], values[split:][-RECENT_SHOTS:]
    before, now = quantity.level(earlier), quantity.level(recent)
    margin = quantity.tolerance * (abs(before) if quantity.is_relative else 1)
    is_real = abs(now - before) > margin and _differ(earlier, recent)
    if is_real and quantity.is_scanned:
        # A scan moves it by degrees, or back to where it has been.
        old, new = quantity.stretches(earlier), quantity.stretches(values[split:])
        gap = max(new.min() - old.max(), old.min() - new.max())
        even = np.log(values) if quantity.is_relative else values
        is_real = bool(gap > margin) and _is_sudden(even, split)
    shots_ago = len(quantity.values) - int(places[split])
    return Shift(is_real, before, before - margin, before + margin, recent, shots_ago)


def _best_split(values: Floats) -> int:
    """Return where one step fits the values best, by least squares."""
    tamed = values.clip(*np.percentile(values, _KEPT_PERCENTILES))
    splits = np.arange(FEWEST_SHOTS, len(values) - FEWEST_SHOTS + 1)
    sums = np.cumsum(tamed - tamed.mean())[splits - 1]
    return int(splits[np.argmax(sums**2 / (splits * (len(values) - splits)))])


def _is_sudden(values: Floats, split: int) -> bool:
    """Tell whether a step at the split fits clearly better than any decay from level to level."""
    since = np.arange(len(values)) - split
    ages = (since + _HEAD_STARTS[:, np.newaxis]).clip(0)
    curves = np.vstack([since >= 0, *(np.exp(-ages / lifetime) for lifetime in _LIFETIMES)])
    step, *decays = 1 - np.corrcoef(values, curves)[0, 1:] ** 2
    return bool(len(values) * (min(decays) - step) > _CLEAR_LEAD * step)


def _differ(earlier: Floats, recent: Floats) -> bool:
    # It takes half a second to import, which a service in a steady lab never needs to spend.
    from scipy.stats import mannwhitneyu

    return bool(mannwhitneyu(earlier, recent).pvalue < _SIGNIFICANCE)
