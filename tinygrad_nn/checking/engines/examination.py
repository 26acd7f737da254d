"""check_engine(): find the mistakes in someone's Value class.

Each stage uses only what the stages before it found sound, so that a mistake is named once, where
it starts. First each op alone, then in a chain, then with a shared input, then shared inner nodes.
"""

import io
import warnings
from collections.abc import Hashable
from contextlib import redirect_stdout
from dataclasses import replace
from numbers import Number

from ...engine import Value
from ...support.formatting import counted, printable, shorten
from .findings import EngineReport, Finding, Kind, merged
from .forms import FORMS
from .snippets import Outcome, Snippet, close, run
from .survey import Feature, survey

RUNS = 12  # of a snippet that a set's order could change: each run puts its nodes at new addresses
NEUTRAL = {"+": 0.0, "*": 1.0}  # the operators that join graphs, and the number that each ignores
# Graphs that share inner nodes, smallest first, with @ for one of those operators. The last has so
# many forks that no order is right by luck.
SHARED = [
    ("y = h @ h",),
    ("y = h @ (h @ b)",),
    ("y = (h @ b) @ h",),
    ("y = (h @ b) @ (h @ b)",),
    ("y = h @ ((h @ b) @ b)",),
    ("y = ((h @ b) @ b) @ h",),
    (*["h = h @ ((h @ b) @ b)", "h = ((h @ b) @ b) @ h"] * 2, "y = h"),
]
HIDDEN_AT_THE_ROOT: set[Kind] = {"upstream", "overwrite"}  # such an op can still end a graph


def check_engine(cls: type) -> EngineReport:
    """Check a class that is built from a number and has .data, .grad and .backward().

    The report has a verdict, as gradcheck's does, and a finding for each mistake.

    >>> check_engine(Value).verdict
    'pass'
    """
    if not isinstance(cls, type):
        raise TypeError(f"check_engine takes the class itself, got a {type(cls).__name__} object")
    # A print() left in for debugging would run a thousand times.
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        leaf = run(Snippet({"y": 2.0}, ()), cls)
        if leaf.value == 2.0 and hasattr(leaf.variables["y"], "backward"):
            return _Examination(cls).report()
    needs = f"{cls.__name__}(2.0) must have 2.0 as its .data, a .grad and a .backward()"
    cause = f". {leaf.complaint}" if leaf.error else ""
    return EngineReport("unsure", printable(f"nothing was checked: {needs}{cause}"))


class _Examination:
    def __init__(self, cls: type) -> None:
        self.cls, self.features = cls, survey(cls)
        self.findings: dict[tuple[Kind, str], Finding] = {}  # by kind and method
        self.postponed: set[str] = set()
        # Of each op that passes gradients back: leaves at which it does, and those gradients.
        self.leaves: dict[Feature, dict[str, float]] = {}
        self.local: dict[Feature, dict[str, float]] = {}
        self.seeding: tuple[str, ...] = ()  # a line that makes up for a root that is not seeded
        self.outcomes: list[Outcome] = []  # kept, so that no address is used twice

    def report(self) -> EngineReport:
        for op in self.features:
            if not self._inherits(op):
                self._check_value(op)
        ops = [op for op in self.features if not self._faults(op.method) and not self._inherits(op)]
        primitives = [op for op in ops if not op.uses]
        self._check_start(primitives)
        self._check_gradients(primitives)
        self._check_shared_nodes()
        for op in ops:
            if op.uses and not self._inherits(op):
                self._check_gradients([op])
        for op in ops if not self.findings else ():
            self._check_in_company(op)
        return self._summary()

    def _check_value(self, op: Feature) -> None:
        trials = [(snippet, right, self._run(snippet)) for snippet, right in op.snippets()]
        for snippet, right, got in trials:
            assert right.value is not None
            kind: Kind
            shown: float | str
            if got.value is not None:
                if close(got.value, right.value):
                    continue
                is_swapped = all(_is_swapped(op, p, outcome) for p, _, outcome in trials)
                kind, shown = "swapped" if is_swapped else "value", got.value
            elif "y" in got.variables and not hasattr(y := got.variables["y"], "backward"):
                kind = "cut" if isinstance(y, Number) else "value"
                shown = f"y is {shorten(repr(y), 30)}, not a {self.cls.__name__}"
            else:
                kind, shown = "raises", got.complaint
            text = snippet.text(self.cls.__name__, backward=False)
            finding = Finding(kind, (op.method,), text, "y.data", shown, right.value)
            self.findings.setdefault((kind, op.method), finding)
            return

    def _check_start(self, ops: list[Feature]) -> None:
        """Find a backward() that needs y.grad to be set by hand, or that works for no op."""
        trials = [(p, self._run(p), right) for op in ops for p, right in list(op.snippets())[:1]]
        agreed = [got.agrees_with(right) for _, got, right in trials]
        for (snippet, got, right), is_right in zip(trials, agreed, strict=True):
            by_hand = replace(snippet, lines=(*snippet.lines, "y.grad = 1.0"))
            if not is_right and self._run(by_hand).agrees_with(right):
                self._note("seed", "backward", snippet, got, right)
                self.seeding = by_hand.lines[-1:]
                return
        symptoms = {(got.complaint, any(got.grads.values())) for _, got, _ in trials}
        if len({op.method for op in ops}) > 1 and len(symptoms) == 1:
            if not symptoms.pop()[1]:
                self._note("cut", "backward", *trials[0])
            elif len({op.method for op in ops}) > 2 and not any(agreed):  # two could be chance
                self._note("start", "backward", *trials[0])

    def _check_gradients(self, ops: list[Feature]) -> None:
        if self._walk_is_wrong:
            self.postponed.update(op.method for op in ops)
            return
        for op in ops:
            self._check_derivative(op)
        ops = [op for op in ops if op in self.local]
        self._check_chains(ops)
        ops = [op for op in ops if "cut" not in self._faults(op.method)]
        for op in ops:
            self._check_upstream(op)
        for op in ops:
            self._check_accumulation(op)

    def _check_derivative(self, op: Feature) -> None:
        trials = [(snippet, self._run(snippet), right) for snippet, right in op.snippets()]
        for snippet, got, right in trials:
            if not got.agrees_with(right):
                is_cut = any(not any(t[1].grads.get(x) for t in trials) for x in op.operands)
                self._note("cut" if is_cut else "derivative", op.method, snippet, got, right)
                break
        for snippet, got, right in trials:
            if got.grads and all(got.grads.values()) and all(right.grads.values()):
                self.leaves[op], self.local[op] = snippet.leaves, got.grads
                break

    def _check_chains(self, ops: list[Feature]) -> None:
        """Put another op before each input. A gradient lost behind one op alone is its fault."""
        lost: dict[str, tuple[Snippet, Outcome, Outcome]] = {}
        is_erratic = False
        for op in ops:
            for sign, x in [(s, x) for s in self._joiners(HIDDEN_AT_THE_ROOT) for x in op.operands]:
                lines = (f"h = {x} {sign} c", f"y = {op.write(**{x: 'h'})}")
                snippet = Snippet({**self.leaves[op], "c": NEUTRAL[sign]}, lines)
                runs = [self._run(snippet) for _ in range(RUNS)]
                if failed := [got for got in runs if not got.grads.get(x)]:
                    lost.setdefault(op.method, (snippet, failed[0], op.right(snippet)))
                    is_erratic |= len(failed) < RUNS
        is_everywhere = len(lost) > 1 and all(op.method in lost for op in ops)
        for method, trial in lost.items():
            if is_erratic or is_everywhere:
                self._note("order", "backward", *trial)
            else:
                self._note("cut", method, *trial)

    def _check_upstream(self, op: Feature) -> None:
        """Put another op after it, so that its result's gradient is not 1."""
        for last in self._sound(HIDDEN_AT_THE_ROOT):
            lines = (f"h = {op.write()}", f"y = {last.write('h', 'c')}")
            extra = {"c": 4.0} if last.operands == "ab" else {}
            snippet = Snippet(self.leaves[op] | extra, lines)
            right = op.right(snippet)
            if right.error or close(upstream := right.variables["h"].grad, 1) or not upstream:
                continue
            got = self._run(snippet)
            # Go by its own local derivative, so that a wrong one is not named a second time.
            for x, local in self.local[op].items():
                if got.error or (got.grads[x] and not close(got.grads[x], upstream * local)):
                    self._note("upstream", op.method, snippet, got, right, x)
            return
        self.postponed.add(op.method)

    def _check_accumulation(self, op: Feature) -> None:
        """Use each input twice. With = in place of +=, one use's gradient is all that is left."""
        if op.operands == "ab" and "derivative" not in self._faults(op.method):
            snippet = Snippet({"a": self.leaves[op]["a"]}, (f"y = {op.write('a', 'a')}",))
            got, right = self._run(snippet), op.right(snippet)
            if not got.agrees_with(right):
                self._note("overwrite", op.method, snippet, got, right)
        signs = self._joiners(HIDDEN_AT_THE_ROOT)
        if not signs or self._walk_is_wrong:
            self.postponed.add(op.method)
            return
        lines = (f"h = {op.write()}", f"k = {op.write()}", f"y = h {signs[0]} k")
        snippet = Snippet(self.leaves[op], lines)
        got, right = self._run(snippet), op.right(snippet)
        upstream = 1 if "upstream" in self._faults(op.method) else right.variables["h"].grad
        for x, local in self.local[op].items():
            if got.error or close(got.grads[x], upstream * local):
                if not got.error and _are_one_in_a_set(got.variables["h"], got.variables["k"]):
                    self._note("equality", "backward", snippet, got, right, x)
                else:
                    self._note("overwrite", op.method, snippet, got, right, x)

    def _check_shared_nodes(self) -> None:
        if self._walk_is_wrong:
            return
        if not (signs := self._joiners(set())):
            self.postponed.add("backward")
            return
        for lines in SHARED:
            written = tuple(line.replace("@", signs[0]) for line in ("h = a @ b", *lines))
            snippet = Snippet({"a": 1.25, "b": 1.0}, written)
            right = run(snippet, Value)
            for got in (self._run(snippet) for _ in range(RUNS)):
                if not got.agrees_with(right):
                    # Every path adds a positive share, so too much means that one counted twice.
                    is_over = sum(got.grads.values()) > sum(right.grads.values())
                    self._note("revisit" if is_over else "order", "backward", snippet, got, right)
                    return

    def _check_in_company(self, op: Feature) -> None:
        """A net for mistakes that have no name: the op twice in one graph, at two points."""
        for sign in self._joiners(set())[:1] if not self._inherits(op) else ():
            lines = (f"h = {op.write()}", f"k = {op.write('c')}", f"y = h {sign} k {sign} a")
            snippet = Snippet({**self.leaves[op], "c": 0.25}, lines)
            got, right = self._run(snippet), op.right(snippet)
            if not got.agrees_with(right):
                self._note("gradient", op.method, snippet, got, right)

    def _run(self, snippet: Snippet) -> Outcome:
        self.outcomes.append(run(self._seeded(snippet), self.cls))
        return self.outcomes[-1]

    def _seeded(self, snippet: Snippet) -> Snippet:
        return replace(snippet, lines=snippet.lines + self.seeding)

    def _faults(self, method: str) -> set[Kind]:
        return {kind for kind, where in self.findings if where == method}

    @property
    def _walk_is_wrong(self) -> bool:
        return bool(self._faults("backward") - {"seed"})

    def _inherits(self, op: Feature) -> bool:
        """Whether a mistake that is already named could show in this op too."""
        inherits = any(self._walk_is_wrong or self._faults(method) for method in op.uses)
        if inherits:
            self.postponed.add(op.method)
        return inherits

    def _sound(self, harmless: set[Kind]) -> list[Feature]:
        return [op for op in self.local if not op.uses and self._faults(op.method) <= harmless]

    def _joiners(self, harmless: set[Kind]) -> list[str]:
        sound = [op.write() for op in self._sound(harmless)]
        return [sign for sign in NEUTRAL if f"a {sign} b" in sound]

    def _note(
        self, kind: Kind, method: str, snippet: Snippet, got: Outcome, right: Outcome, x: str = ""
    ) -> None:
        shown: float | str
        if got.error:
            kind, x, shown = "raises", "a", got.complaint
        else:
            x = x or next(x for x in right.grads if not close(got.grads[x], right.grads[x]))
            shown = got.grads[x]
        text = self._seeded(snippet).text(self.cls.__name__, backward=True)
        finding = Finding(kind, (method,), text, f"{x}.grad", shown, right.grads[x])
        self.findings.setdefault((kind, method), finding)

    def _summary(self) -> EngineReport:
        findings, name = merged(self.findings.values()), printable(self.cls.__name__)
        templates = {op.template for op in self.features}
        present = dict.fromkeys(form.method for form in FORMS if form.template in templates)
        lacking = [form for form in FORMS if form.is_common and form.template not in templates]
        missing = dict.fromkeys(f.write() if f.method in present else f.method for f in lacking)
        postponed = tuple(method for method in (*present, "backward") if method in self.postponed)
        checked = tuple(method for method in present if method not in postponed)
        reason = f"{name} has {counted(len(findings), 'mistake')}"
        report = EngineReport("fail", reason, findings, checked, tuple(missing), postponed)
        if findings:
            return report
        if postponed:  # with no op at all, backward() itself is
            reason = f"too little could be checked: {name} needs a * b to build graphs with"
            return replace(report, verdict="unsure", reason=reason)
        return replace(report, verdict="pass", reason=f"{name} gave the right values and gradients")


def _are_one_in_a_set(a: object, b: object) -> bool:
    return isinstance(a, Hashable) and len({a, b}) == 1


def _is_swapped(op: Feature, snippet: Snippet, got: Outcome) -> bool:
    if not op.method.startswith("__r") or got.value is None:
        return False
    swapped = " ".join(reversed(op.write().split()))
    value = run(replace(snippet, lines=(f"y = {swapped}",)), Value).value
    return value is not None and close(got.value, value)
