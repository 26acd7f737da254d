"""What a passing assert_gradients() returns."""

from collections import Counter
from dataclasses import dataclass, field

from tinygrad_nn.tools.checking.finite_differences import OBSTACLES
from tinygrad_nn.tools.checking.report import Report, not_checked_ending

SINGULAR = "at a lone singular point"


@dataclass(repr=False)
class Tally:
    """How many points passed, and how many were set aside for each cause. Print it."""

    passed: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    # One reason in full for each cause.
    examples: dict[str, str] = field(default_factory=dict)
    # What gradcheck left out at one or more of the points that passed.
    not_checked: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        return self.passed + self.set_aside.total()

    def add_pass(self, report: Report) -> None:
        """Count a point that passed, and note what its check left out."""
        self.passed += 1
        names = self.not_checked + report.not_checked
        self.not_checked = tuple(dict.fromkeys(names))

    def add(self, reason: str, cause: str = "") -> None:
        """Count a point that is set aside. If no cause is given, `reason` tells it."""
        cause = cause or _obstacle_in(reason)
        self.set_aside[cause] += 1
        self.examples.setdefault(cause, reason)

    def __repr__(self) -> str:
        summary = f"{self.passed} of {self.total} points were judged, and passed"
        lines = [summary + not_checked_ending(self.not_checked)]
        for cause, count in self.set_aside.most_common():
            lines.append(f"  {count} set aside, {cause}: {self.examples[cause]}")
        return "\n".join(lines)


def _obstacle_in(reason: str) -> str:
    """Give the obstacle that a report's reason names, such as "at a kink"."""
    for obstacle in OBSTACLES:
        if obstacle in reason:
            return obstacle
    return "unsure"
