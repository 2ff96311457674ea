"""A positive quantity with its 95 % interval."""

from __future__ import annotations

import math
from typing import NamedTuple


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def scaled(self, factor: float) -> Estimate:
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def inverse(self) -> Estimate:
        return Estimate(1 / self.value, 1 / self.high, 1 / self.low)

    def over(self, other: Estimate) -> Estimate:
        """The ratio of two independent estimates: relative errors add in quadrature."""
        value = self.value / other.value
        down = math.hypot(math.log(self.value / self.low), math.log(other.high / other.value))
        up = math.hypot(math.log(self.high / self.value), math.log(other.value / other.low))
        return Estimate(value, value * math.exp(-down), value * math.exp(up))
