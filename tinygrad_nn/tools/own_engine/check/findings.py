"""What check_engine() returns: each mistake in a learner's words, and the verdict."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from tinygrad_nn.tools.checking.report import Verdict
from tinygrad_nn.tools.formatting import printable

Kind = Literal[
    "value", "swapped", "raises", "seed", "derivative", "cut", "upstream",
    "overwrite", "order", "revisit", "start", "equality", "gradient", "lost", "memory",
    "in_place", "endless", "missing", "file",
]  # fmt: skip
_WORDS: dict[Kind, tuple[str, str]] = {
    "value": (
        "Wrong value in {}",
        "The forward pass already gives the wrong number, "
        "before any gradient is computed.",
    ),
    "swapped": (
        "Swapped operands in {}",
        "Python calls this method with the right-hand operand as self, "
        "so other must come first.",
    ),
    "raises": ("An error in {}", "This program is valid, so it should run to the end."),
    "seed": (
        "The root is not seeded in {}",
        "Every gradient is a multiple of the result's own, "
        "so set self.grad = 1 before the pass.",
    ),
    "derivative": (
        "Wrong derivative in {}",
        "With one op in the graph, an input's gradient is just that op's "
        "local derivative.",
    ),
    "cut": (
        "The graph is cut in {}",
        "No gradient gets through: the result must keep all its inputs, "
        "and its backward rule.",
    ),
    "upstream": (
        "Forgotten upstream gradient in {}",
        "The chain rule multiplies the whole local derivative by the result's .grad.",
    ),
    "overwrite": (
        "= in place of += in {}",
        "A value that is used twice gets a gradient from each use, "
        "and they must add up.",
    ),
    "lost": (
        "A use is lost in {}",
        "Gradients do add up, but a value that is used twice hears from only one of "
        "its uses, so look for a place that remembers only one: an attribute, "
        "a set or a dict.",
    ),
    "order": (
        "No topological order in {}",
        "A node must wait until all that use it have added to its .grad, so sort the "
        "graph and walk it in reverse (a set has no order, so this may show only in "
        "some runs). If you do, see that each op gives its rule to its result, "
        "and not to an input.",
    ),
    "revisit": (
        "A node is visited twice in {}",
        "A shared node passes its gradient on again at each visit, so list each node "
        "once, in topological order, and walk that list in reverse.",
    ),
    "start": (
        "Every op's gradient is wrong after {}",
        "Each .grad must start at 0 and the root's at 1, "
        "and each node's own rule must run once.",
    ),
    "equality": (
        "Equal nodes are taken for one in {}",
        "A set goes by __eq__ and __hash__, so these must tell apart two nodes with "
        "the same data.",
    ),
    "gradient": (
        "Wrong gradient through {}",
        "It is right alone but not in a larger graph, "
        "so look for state that nodes share.",
    ),
    "memory": (
        "An earlier graph is run again in {}",
        "Each call must start with an empty list and set. A default such as order=[] "
        "is made only once, and so is a global or a class's attribute.",
    ),
    "in_place": (
        "A node is changed in place by {}",
        "A node stands for one step, and others may still need its number. Return a "
        "new one, or delete this method: Python then takes y += b for y = y + b. "
        "To update a weight, change its number, as in w.data -= step.",
    ),
    "endless": (
        "No end to {}",
        "Look for a loop that nothing stops. The rest is checked once that is mended.",
    ),
    "missing": ("Missing: {}", "The homework asks for it."),
    "file": (
        "The file could not be checked",
        "The engine is checked once that is mended.",
    ),
}
_WIDTH = 88


@dataclass(frozen=True)
class Finding:
    """One mistake, with the smallest program that showed it."""

    kind: Kind
    ops: tuple[str, ...]  # the methods that have it, such as "__mul__" or "backward"
    program: str
    quantity: str  # such as "a.grad"; empty if the mistake is in no number
    got: float | str  # a number, or words for what came in its place
    expected: float | None = None
    where: str = ""  # the file and line that raised, if one did
    # Ops that all fail in this way. They are not blamed, since none was seen to work.
    shared_by: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        place = ", ".join(self.ops)
        if self.shared_by and self.kind != "start":
            place += " or other code that the ops share"
        return _WORDS[self.kind][0].format(place)

    @property
    def why(self) -> str:
        advice = _WORDS[self.kind][1]
        if not self.shared_by:
            return advice
        if len(self.shared_by) == 1:
            return (
                f"{advice} It shows only through {self.shared_by[0]}, so the mistake "
                f"may be there, in {self.ops[0]}, in __init__ or in a helper."
            )
        return (
            f"{advice} It shows alike through {', '.join(self.shared_by)}, so look "
            f"first at what they share: {self.ops[0]}, a helper, or what a node holds."
        )

    def __str__(self) -> str:
        lines = [_wrap(self.title), textwrap.indent(self.program, " " * 4)]
        return "\n".join(
            filter(None, [*lines, _wrap(self.result, "  "), _wrap(self.why, "  ")])
        )

    @property
    def result(self) -> str:
        if self.expected is None:
            return f"{printable(self.got)}."
        right = f"{self.expected + 0.0:.6g}"
        if isinstance(self.got, str):
            where = f" ({self.where})" if self.where else ""
            return f"{printable(self.got + where)}; {self.quantity} should be {right}."
        return f"{self.quantity} is {self.got + 0.0:.6g}, but should be {right}."


def merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """A habit or an error that several ops share is one mistake."""
    found: dict[object, Finding] = {}
    for finding in findings:
        is_habit = finding.kind in ("overwrite", "lost", "upstream")
        key = finding.got if finding.kind in ("raises", "missing") else finding
        key = finding.kind if is_habit else key
        first = found.setdefault(key, replace(finding, ops=()))
        found[key] = replace(first, ops=first.ops + finding.ops)
    return tuple(found.values())


@dataclass(frozen=True)
class EngineReport:
    """True only if the verdict is "pass". Print it to read the findings."""

    verdict: Verdict
    reason: str
    findings: tuple[Finding, ...] = ()
    checked: tuple[str, ...] = ()  # methods
    # Methods, or uses such as "a ** b", that the class lacks.
    missing: tuple[str, ...] = ()
    # Methods that other mistakes keep from a full check.
    postponed: tuple[str, ...] = ()
    # Methods of its own, such as an activation, that were not tried.
    unknown: tuple[str, ...] = ()
    interface: str = ""  # the lines by which the class was found to work
    advice: str = ""
    file: str = ""

    def assert_pass(self) -> None:
        """Make the check a test, whose failure shows the whole report."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(str(self))

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    @property
    def notes(self) -> list[str]:
        """What was checked, and what was not."""
        lists = {
            "Used as": [self.interface] if self.interface else [],
            "Checked": self.checked,
            "To check again once that is mended": self.postponed,
            "Not in this class, so not checked": self.missing,
            "Its own, and checked only when a script that uses them "
            "is followed": self.unknown,
        }
        return [
            f"{title}: {', '.join(names)}" for title, names in lists.items() if names
        ]

    def __repr__(self) -> str:
        heading = "\n".join(
            [printable(self.file), _wrap(f"{self.verdict}: {self.reason}")]
        )
        parts = [
            heading,
            *map(str, self.findings),
            self.advice,
            "\n".join(map(_wrap, self.notes)),
        ]
        return "\n\n".join(filter(None, parts)).strip()


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent="  ")
