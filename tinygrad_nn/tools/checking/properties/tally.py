"""What a passing assert_gradients() returns."""

from collections import Counter
from dataclasses import dataclass, field

from tinygrad_nn.tools.checking.finite_differences import OBSTACLES

SINGULAR = "at a lone singular point"


@dataclass(repr=False)
class Tally:
    """How many points passed, and how many were set aside for each cause. Print it."""

    passed: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    # One reason in full for each cause.
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return self.passed + self.set_aside.total()

    def add(self, reason: str, cause: str = "") -> None:
        """Count a point that is set aside. If no cause is given, `reason` tells it."""
        cause = cause or _obstacle_in(reason)
        self.set_aside[cause] += 1
        self.examples.setdefault(cause, reason)

    def __repr__(self) -> str:
        lines = [f"{self.passed} of {self.total} points were judged, and passed"]
        for cause, count in self.set_aside.most_common():
            lines.append(f"  {count} set aside, {cause}: {self.examples[cause]}")
        return "\n".join(lines)


def _obstacle_in(reason: str) -> str:
    """Give the obstacle that a report's reason names, such as "at a kink"."""
    for obstacle in OBSTACLES:
        if obstacle in reason:
            return obstacle
    return "unsure"
