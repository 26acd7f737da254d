"""The check of every op, as the last word on a pass that was followed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tinygrad_nn.tools.formatting import counted, printable
from tinygrad_nn.tools.own_engine.check.findings import Finding
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    TheirPass,
)
from tinygrad_nn.tools.own_engine.following.wrong_step import WrongStep

if TYPE_CHECKING:
    from tinygrad_nn.tools.own_engine.following.follower import Follower


class LastWord:
    """What the check of every op adds to a pass, which may be right only by luck.

    Ask for it once the program has ended, when the class has all its methods.
    """

    def __init__(
        self, follower: Follower, their_pass: TheirPass | None, wrong: WrongStep | None
    ) -> None:
        self._follower = follower
        self._named_cause = None if wrong is None else wrong.cause
        self._has_a_wrong_step = wrong is not None
        self._is_seeded_by_hand = (
            their_pass is not None and their_pass.is_seeded_by_hand
        )

    def mistakes(self) -> list[Finding]:
        """List those that the pass has not shown, and that the program has not met."""
        return [
            finding
            for finding in self._follower.report.findings
            if not self._is_named(finding)
            and not (finding.kind == "seed" and self._is_seeded_by_hand)
        ]

    def _is_named(self, finding: Finding) -> bool:
        return (
            self._named_cause is not None and finding.title == self._named_cause.title
        )

    def text(self) -> str:
        """Give a paragraph, or "" if there is nothing to add to a wrong step."""
        report = self._follower.report
        name = self._follower.engine.name
        mistakes = self.mistakes()
        if mistakes:
            count = counted(len(mistakes), "other mistake")
            if not self._has_a_wrong_step:
                count = counted(len(mistakes), "mistake")
                count += ", which this pass does not show"
            titles = "; ".join(finding.title_in_a_sentence for finding in mistakes)
            return printable(
                f"The check of every op in {name} finds {count}: {titles}."
            )
        if self._has_a_wrong_step:
            return ""
        if report.verdict == "unsure":
            return printable(f"The check of every op is unsure: {report.reason}.")
        return f"The check of every op finds no mistake in {name}."
