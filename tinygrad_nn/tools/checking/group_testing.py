"""Pass many claims in a few measurements, and find those that need one of their own.

This is group testing by halving. One measurement along a random direction (see
directions.py) checks all the claims of a group, and bounds the error of each.

- If the group disagrees with its slope, each half is tested. So one wrong claim among n
  is found in about 2·log₂(n) measurements.
- If it agrees, each claim whose bound meets its goal is done. The rest are small, and
  were drowned by the large ones, so they are tested again without those.
- An input that ends up alone is a suspect, and is left to the caller.

The inputs are sorted by the size of their claims, so that like sizes stay together.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tinygrad_nn.tools.checking.directions import WIDE_STEP, SparseVector, Surface

# With no longer step to try, a group must shrink to this share to be worth a new test.
_SHARE_WORTH_A_RETEST = 0.75


class _PendingGroup(NamedTuple):
    """Inputs to measure together, and the step to try first."""

    inputs: list[int]
    step: float


class GroupSearch:
    """Tests a surface's claims in groups.

    `goals` has the error bound that each claim should reach. One that falls short of
    its goal still passes if its bound is within `tolerance`.
    """

    def __init__(self, surface: Surface, goals: SparseVector, tolerance: float) -> None:
        self.surface = surface
        self.goals = goals
        self.tolerance = tolerance
        self.passed: set[int] = set()  # the inputs that passed in their latest group
        self._skipped: set[int] = set()
        self._most_calls = math.inf

        claims = surface.claims
        largest_first = sorted(claims, key=lambda i: -abs(claims[i]))
        # Two stacks. A mistake is likelier in a part of a group that disagreed, so
        # those come before the parts of groups that were only measured too roughly.
        self._suspect_groups = [_PendingGroup(largest_first, surface.first_step)]
        self._rough_groups: list[_PendingGroup] = []

    def suspects(self) -> Iterator[int]:
        """Run the search, and yield each input that ends up alone.

        Between two of those, the caller may cut it short by skip() and limit_calls().
        """
        while self.surface.calls < self._most_calls:
            stack = self._suspect_groups or self._rough_groups
            if not stack:
                return
            group = stack.pop()
            inputs = [i for i in group.inputs if i not in self._skipped]
            if len(inputs) == 1:
                yield inputs[0]
            elif inputs:
                self._test(inputs, group.step)

    def skip(self, inputs: Iterable[int]) -> None:
        """Leave these inputs out of every later group."""
        self._skipped.update(inputs)

    def limit_calls(self, most_calls: int) -> None:
        """Stop once the function has been called so often in all."""
        self._most_calls = min(self._most_calls, most_calls)

    def _test(self, inputs: list[int], step: float) -> None:
        """Measure one group, note what passes, and stack up what needs another test."""
        result = self.surface.check_group(inputs, step)
        if not result.agrees:
            self.passed.difference_update(inputs)
            self._suspect_groups += _halves(inputs, result.next_step)
            return

        bounds = self.surface.error_bounds
        short_of_goal = [i for i in inputs if bounds[i] > self.goals[i]]
        too_rough = [i for i in short_of_goal if bounds[i] > self.tolerance]
        self.passed.update(inputs)
        self.passed.difference_update(too_rough)
        if too_rough:
            self._rough_groups += _halves(short_of_goal, result.next_step)
            return

        # All have passed, but a sharper look may yet show a mistake in a small one.
        has_shrunk = len(short_of_goal) < _SHARE_WORTH_A_RETEST * len(inputs)
        if step < WIDE_STEP or has_shrunk:
            self._rough_groups.append(_PendingGroup(short_of_goal, WIDE_STEP))


def _halves(inputs: list[int], step: float) -> list[_PendingGroup]:
    """Give the two halves, so that the first ends up on top of a stack."""
    middle = len(inputs) // 2
    return [_PendingGroup(inputs[middle:], step), _PendingGroup(inputs[:middle], step)]
