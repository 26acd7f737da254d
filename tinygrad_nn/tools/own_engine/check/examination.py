"""Find the mistakes in someone's engine.

Each stage uses only what the stages before it found sound, so that a mistake is named
once, where it starts. First each op alone, then in a chain, then with a shared input,
then shared inner nodes.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

from tinygrad_nn.tools.formatting import counted, printable, shorten
from tinygrad_nn.tools.own_engine.check import blame, in_place
from tinygrad_nn.tools.own_engine.check.excuses import Excuse, excuse_for
from tinygrad_nn.tools.own_engine.check.findings import (
    EngineReport,
    Finding,
    Kind,
    merged,
)
from tinygrad_nn.tools.own_engine.check.op_forms import FORMS, Form
from tinygrad_nn.tools.own_engine.check.op_survey import (
    IN_EVERY_DOMAIN,
    Feature,
    survey,
)
from tinygrad_nn.tools.own_engine.check.required_ops import near_misses, own_methods
from tinygrad_nn.tools.own_engine.check.snippets import (
    Outcome,
    Snippet,
    Stuck,
    close,
    run,
)
from tinygrad_nn.tools.own_engine.discovery import (
    UnknownInterface,
    adapter,
    find_engine,
    require_backward,
)
from tinygrad_nn.tools.own_engine.interface import OURS, Engine
from tinygrad_nn.tools.own_engine.isolation import unseen

# Runs of a snippet that a set's order could change. Each puts its nodes at new
# addresses.
RUNS = 12
# The operators that join graphs, and the number that each ignores.
NEUTRAL = {"+": 0.0, "*": 1.0}
# Graphs that share inner nodes, smallest first, with @ for one of those operators. The
# last has so many forks that no order is right by luck.
SHARED = [
    ("y = h @ h",),
    ("y = h @ (h @ b)",),
    ("y = (h @ b) @ h",),
    ("y = (h @ b) @ (h @ b)",),
    ("y = h @ ((h @ b) @ b)",),
    ("y = ((h @ b) @ b) @ h",),
    (*["h = h @ ((h @ b) @ b)", "h = ((h @ b) @ b) @ h"] * 2, "y = h"),
]
# An op with one of these can still end a graph.
HIDDEN_AT_THE_ROOT: set[Kind] = {"upstream", "overwrite", "lost"}


@unseen
def examine(
    engine: Engine | Callable[..., Any],
    required: Sequence[Form] = (),
    excuse: Excuse = excuse_for,
) -> EngineReport:
    try:
        require_backward(
            engine := engine if isinstance(engine, Engine) else find_engine(engine)
        )
    except UnknownInterface as error:
        if excuse(error.__cause__):
            reason = f"nothing was checked: {excuse(error.__cause__)}"
            return EngineReport("unsure", reason)
        return EngineReport(
            "unsure", f"nothing was checked: {error}", advice=error.__notes__[0]
        )
    return _Examination(engine, required, excuse).report()


class _Examination:
    def __init__(
        self, engine: Engine, required: Sequence[Form], excuse: Excuse
    ) -> None:
        self.excuse = excuse
        self.excuses: dict[str, str] = {}  # by the words for each error that has one
        self.engine, self.required, self.features = engine, required, list[Feature]()
        # The method that holds a fault of the whole pass.
        self.walk = engine.backward_name
        self.findings: dict[tuple[Kind, str], Finding] = {}  # by kind and method
        self.postponed: set[str] = set()
        # Of each op that passes gradients back: leaves at which it does, and those
        # gradients.
        self.leaves: dict[Feature, dict[str, float]] = {}
        self.local: dict[Feature, dict[str, float]] = {}
        self.cut: set[Feature] = set()
        # A line that makes up for a root that is not seeded.
        self.seeding: tuple[str, ...] = ()
        self.wrong_values: dict[Feature, Outcome] = {}
        self.in_place_uses: list[in_place.InPlace] = []
        self.outcomes: list[Outcome] = []  # kept, so that no address is used twice

    def report(self) -> EngineReport:
        try:
            self.features = survey(self.engine)
            self._check_all()
            self._check_in_place()
        except Stuck as stuck:
            return self._summary_of_endless(stuck)
        return self._summary()

    def _check_all(self) -> None:
        for op in self.features:
            if not self._inherits(op):
                self._check_value(op)
        ops = [
            op
            for op in self.features
            if not self._faults(op.method) and not self._inherits(op)
        ]
        self._blame_a_shared_helper(ops)
        if self._faults("__init__"):  # every graph is made of such nodes
            self.postponed.update(op.method for op in ops)
            return
        primitives = [op for op in ops if not op.uses]
        self._check_start(primitives)
        sound = [
            op
            for op in primitives
            if not self._walk_is_wrong and self._is_right_alone(op)
        ]
        if sound:
            self._check_memory(sound[0])
        if signs := _joining_signs(sound):
            self._check_equality(signs[0])
        self._check_gradients(primitives)
        self._check_shared_nodes()
        for op in ops:
            if op.uses and not self._inherits(op):
                self._check_gradients([op])
        for op in ops if not self.findings else ():
            self._check_in_company(op)
        self._blame_the_pass_for_habits()

    def _check_in_place(self) -> None:
        """Such an operator may be built on any other op, so it comes last."""
        self.in_place_uses = in_place.in_place_uses(self.engine)
        is_sound = not self.findings
        for use in self.in_place_uses:
            if self._faults(use.method):
                continue
            if not self._faults("__init__") and in_place.changes_its_operand(
                self.engine, use
            ):
                self._note_change_in_place(use)
            elif is_sound:
                self._check_in_place_as_an_op(use)
            else:
                self.postponed.add(use.method)

    def _note_change_in_place(self, use: in_place.InPlace) -> None:
        """A wrong gradient shows best why it matters. Else the number shows it."""
        snippet = use.alone()
        got, right = self._run(snippet), run(snippet, OURS)
        if not got.error and not got.agrees_with(right):
            self._note("in_place", use.method, snippet, got, right)
            return
        snippet = use.looking_back()
        value = run(snippet, self.engine.forward_only).value
        assert value is not None
        self.findings["in_place", use.method] = Finding(
            "in_place",
            (use.method,),
            snippet.text(self.engine, False),
            self.engine.value.format(y="y"),
            value,
            snippet.leaves["a"],
        )

    def _check_in_place_as_an_op(self, use: in_place.InPlace) -> None:
        snippet = use.alone()
        got, right = self._run(snippet), run(snippet, OURS)
        assert right.value is not None
        if got.value is None or not close(got.value, right.value):
            shown: float | str = got.complaint if got.value is None else got.value
            is_raised = "y" not in got.variables or isinstance(
                got.variables["y"], self.engine.cls
            )
            kind: Kind = "raises" if got.value is None and is_raised else "value"
            if got.value is None and not is_raised:
                y = got.variables["y"]
                kind = "cut" if isinstance(y, Number) else "value"
                shown = f"y is {shorten(repr(y), 30)}, not a {self.engine.name}"
                shown += " (is a return missing?)" if y is None else ""
            text = snippet.text(self.engine, False)
            quantity = self.engine.value.format(y="y")
            self.findings[kind, use.method] = Finding(
                kind, (use.method,), text, quantity, shown, right.value, got.where
            )
        elif not got.agrees_with(right):
            kind = "derivative" if all(got.grads.values()) else "cut"
            self._note(kind, use.method, snippet, got, right)
        elif signs := self._joiners(set()):
            snippet = use.twice(signs[-1])
            got, right = self._run(snippet), run(snippet, OURS)
            if not got.agrees_with(right):
                self._note("gradient", use.method, snippet, got, right)

    def _blame_a_shared_helper(self, working: list[Feature]) -> None:
        """Ops that all fail through one function have one mistake between them."""
        for kind in ("raises", "value", "cut"):
            failing = {
                op: got
                for op, got in self.wrong_values.items()
                if kind in self._faults(op.method)
            }
            helper = blame.shared_helper(self.engine, failing, working)
            if helper:
                self._move_blame(kind, [op.method for op in failing], helper)

    def _blame_the_pass_for_habits(self) -> None:
        """A habit of every op is not the ops' own, unless they set the gradients."""
        ops = [op for op in self.local if not op.uses]
        for kind in ("overwrite", "lost", "upstream", "gradient"):
            failing = [op for op in ops if kind in self._faults(op.method)]
            if any(op.method not in self.postponed for op in ops if op not in failing):
                continue
            if failing and not any(map(self._sets_gradients_itself, failing)):
                self._move_blame(kind, [op.method for op in failing], self.walk)

    def _sets_gradients_itself(self, op: Feature) -> bool:
        result = self._run(Snippet(self.leaves[op], op.lines)).variables.get("y")
        return blame.sets_gradients_itself(self.engine, result)

    def _move_blame(self, kind: Any, methods: list[str], shared: str) -> None:
        methods = list(dict.fromkeys(methods))
        findings = [self.findings.pop((kind, method)) for method in methods]
        moved = replace(findings[0], ops=(shared,), shared_by=tuple(methods))
        self.findings[kind, shared] = moved
        self.postponed.update(methods)

    def _note_shared(
        self, kind: Kind, ops: list[Feature], trial: tuple[Snippet, Outcome, Outcome]
    ) -> None:
        kind = "raises" if trial[1].error else kind
        self._note(kind, self.walk, *trial)
        methods = tuple(dict.fromkeys(op.method for op in ops))
        finding = self.findings[kind, self.walk]
        self.findings[kind, self.walk] = replace(finding, shared_by=methods)

    def _leaf_is_at_fault(self, numbers: list[float]) -> bool:
        number = blame.number_that_a_leaf_spoils(self.engine, numbers)
        if number is None:
            return False
        snippet = Snippet({"y": number}, ())
        got = run(snippet, self.engine.forward_only)
        self._note_excuse(got)
        kind: Kind = "raises" if got.value is None else "value"
        finding = Finding(
            kind,
            ("__init__",),
            snippet.text(self.engine, False),
            self.engine.value.format(y="y"),
            got.complaint if got.value is None else got.value,
            number,
            got.where,
        )
        self.findings.setdefault((kind, "__init__"), finding)
        return True

    def _check_value(self, op: Feature) -> None:
        trials = [
            (snippet, right, self._run(snippet)) for snippet, right in op.snippets()
        ]
        for snippet, right, got in trials:
            assert right.value is not None
            kind: Kind
            shown: float | str
            if got.value is not None:
                if close(got.value, right.value):
                    continue
                is_swapped = all(
                    _is_swapped(op, p, outcome) for p, _, outcome in trials
                )
                kind, shown = "swapped" if is_swapped else "value", got.value
            elif "y" in got.variables and not isinstance(
                y := got.variables["y"], self.engine.cls
            ):
                kind = "cut" if isinstance(y, Number) else "value"
                shown = f"y is {shorten(repr(y), 30)}, not a {self.engine.name}"
                shown += " (is a return missing?)" if y is None else ""
            else:
                kind, shown = "raises", got.complaint
            if self._leaf_is_at_fault([*snippet.leaves.values(), right.value]):
                return
            self.wrong_values[op] = got
            text, quantity = (
                snippet.text(self.engine, False),
                self.engine.value.format(y="y"),
            )
            where = got.where if kind == "raises" else ""
            finding = Finding(
                kind, (op.method,), text, quantity, shown, right.value, where
            )
            self.findings.setdefault((kind, op.method), finding)
            return

    def _check_start(self, ops: list[Feature]) -> None:
        """Find a backward() that needs y.grad set by hand, or works for no op."""
        trials = [
            (p, self._run(p), right)
            for op in ops
            for p, right in list(op.snippets())[:1]
        ]
        agreed = [got.agrees_with(right) for _, got, right in trials]
        for (snippet, got, right), is_right in zip(trials, agreed, strict=True):
            by_hand = replace(
                snippet, lines=(*snippet.lines, self.engine.gradient_line("y", 1.0))
            )
            if not is_right and self._run(by_hand).agrees_with(right):
                self._note("seed", self.walk, snippet, got, right)
                self.seeding = by_hand.lines[-1:]
                return
        symptoms = {(got.complaint, any(got.grads.values())) for _, got, _ in trials}
        if all(agreed) or len(symptoms) > 1:
            return
        gradients = {x for _, got, _ in trials for x in got.grads.values()}
        # An op with a slope of 1 is right even if no slope is ever read.
        if any(agreed) and gradients != {1.0}:
            return
        wrong = [x for x, is_right in zip(trials, agreed, strict=True) if not is_right]
        if all(blame.own_rule_is_wrong(self.engine, x[0], x[2]) for x in wrong):
            return
        kind: Kind = "derivative" if any(agreed) else "start"
        failing = [x for x, is_right in zip(ops, agreed, strict=True) if not is_right]
        self._note_shared(kind if any(gradients) else "cut", failing, wrong[0])

    def _is_right_alone(self, op: Feature) -> bool:
        snippet, right = next(op.snippets())
        return self._run(snippet).agrees_with(right)

    def _check_memory(self, op: Feature) -> None:
        """Build the same graph twice on one leaf, as a training loop does."""
        snippet, right = next(op.snippets())
        between = (*self.seeding, self.engine.backward_line)
        zeroing = [self.engine.gradient_line(x, 0.0) for x in snippet.leaves]
        twice = replace(snippet, lines=(*op.lines, *between, *zeroing, *op.lines))
        if not (got := self._run(twice)).error and not got.agrees_with(right):
            self._note("memory", self.walk, twice, got, right)

    def _check_equality(self, sign: str) -> None:
        """Two nodes with the same number.

        Any op may give such a pair, so this comes first.
        """
        lines = (f"h = a {sign} b", f"k = a {sign} b", f"y = h {sign} k")
        snippet = Snippet({"a": 3.0, "b": 2.0}, lines)
        got, right = self._run(snippet), run(snippet, OURS)
        is_wrong = not got.error and not got.agrees_with(right)
        if is_wrong and _are_one_in_a_set(got.variables["h"], got.variables["k"]):
            self._note("equality", self.walk, snippet, got, right)

    def _check_gradients(self, ops: list[Feature]) -> None:
        if self._walk_is_wrong:
            self.postponed.update(op.method for op in ops)
            return
        for op in ops:
            self._check_derivative(op)
        ops = [op for op in ops if op in self.local]
        self._check_chains(ops)
        self.postponed.update(op.method for op in ops if op in self.cut)
        ops = [op for op in ops if op not in self.cut]
        for op in ops:
            self._check_upstream(op)
        for op in ops:
            self._check_accumulation(op)

    def _check_derivative(self, op: Feature) -> None:
        trials = [
            (snippet, self._run(snippet), right) for snippet, right in op.snippets()
        ]
        for snippet, got, right in trials:
            if not got.agrees_with(right):
                is_cut = any(
                    not any(t[1].grads.get(x) for t in trials) for x in op.operands
                )
                self._note(
                    "cut" if is_cut else "derivative", op.method, snippet, got, right
                )
                self.cut.update([op] if is_cut else [])
                break
        for snippet, got, right in trials:
            if got.grads and all(got.grads.values()) and all(right.grads.values()):
                self.leaves[op], self.local[op] = snippet.leaves, got.grads
                break

    def _check_chains(self, ops: list[Feature]) -> None:
        """Put another op before each input.

        If a gradient is lost behind one op alone, that op is at fault.
        """
        lost: dict[str, tuple[Snippet, Outcome, Outcome]] = {}
        is_erratic = False
        for op in ops:
            for sign, x in [
                (s, x) for s in self._joiners(HIDDEN_AT_THE_ROOT) for x in op.operands
            ]:
                lines = (f"h = {x} {sign} c", f"y = {op.write(**{x: 'h'})}")
                snippet = Snippet({**self.leaves[op], "c": NEUTRAL[sign]}, lines)
                runs = self._run_often(snippet)
                if failed := [got for got in runs if not got.grads.get(x)]:
                    lost.setdefault(op.method, (snippet, failed[0], op.right(snippet)))
                    is_erratic |= len(failed) < RUNS
        is_everywhere = all(op.method in lost and not op.uses for op in ops)
        for method, trial in lost.items():
            if is_erratic:
                self._note("order", self.walk, *trial)
            elif is_everywhere:
                self._note_shared("order", ops, trial)
            else:
                self._note("cut", method, *trial)
                self.cut.update(op for op in ops if op.method == method)

    def _check_upstream(self, op: Feature) -> None:
        """Put another op after it, so that its result's gradient is not 1."""
        for last in self._sound(HIDDEN_AT_THE_ROOT):
            lines = (f"h = {op.write()}", f"y = {last.write('h', 'c')}")
            extra = {"c": 4.0} if last.operands == "ab" else {}
            snippet = Snippet(self.leaves[op] | extra, lines)
            right = op.right(snippet)
            if (
                right.error
                or close(upstream := right.variables["h"].grad, 1)
                or not upstream
            ):
                continue
            got = self._run(snippet)
            # Go by its own local derivative, so that a wrong one is not named a second
            # time.
            for x, local in self.local[op].items():
                if got.error or (
                    got.grads[x] and not close(got.grads[x], upstream * local)
                ):
                    self._note("upstream", op.method, snippet, got, right, x)
            return
        self.postponed.add(op.method)

    def _check_accumulation(self, op: Feature) -> None:
        """Use each input twice.

        With = in place of +=, one use's gradient is all that is left.
        """
        if op.operands == "ab" and "derivative" not in self._faults(op.method):
            snippet = Snippet(
                {"a": self.leaves[op]["a"]}, (f"y = {op.write('a', 'a')}",)
            )
            got, right = self._run(snippet), op.right(snippet)
            if not got.agrees_with(right):
                self._note(self._why_a_use_is_lost(op), op.method, snippet, got, right)
        signs = self._joiners(HIDDEN_AT_THE_ROOT)
        if not signs or self._walk_is_wrong:
            self.postponed.add(op.method)
            return
        lines = (f"h = {op.write()}", f"k = {op.write()}", f"y = h {signs[0]} k")
        snippet = Snippet(self.leaves[op], lines)
        got, right = self._run(snippet), op.right(snippet)
        upstream = (
            1 if "upstream" in self._faults(op.method) else right.variables["h"].grad
        )
        for x, local in self.local[op].items():
            if got.error or close(got.grads[x], upstream * local):
                self._note(
                    self._why_a_use_is_lost(op), op.method, snippet, got, right, x
                )

    def _why_a_use_is_lost(self, op: Feature) -> Kind:
        """An op that adds to a gradient which was there before it does have its +=."""
        earlier = [self.engine.gradient_line(x, 10.0) for x in self.leaves[op]]
        got = self._run(Snippet(self.leaves[op], (*op.lines, *earlier)))
        adds = (
            close(got.grads.get(x, 0), 10 + local)
            for x, local in self.local[op].items()
        )
        return "lost" if all(adds) else "overwrite"

    def _check_shared_nodes(self) -> None:
        if self._walk_is_wrong or self.engine.caller_loops:  # that loop is ours
            return
        if not (signs := self._joiners(set())):
            self.postponed.add(self.walk)
            return
        for lines in SHARED:
            written = tuple(
                line.replace("@", signs[0]) for line in ("h = a @ b", *lines)
            )
            snippet = Snippet({"a": 1.25, "b": 1.0}, written)
            right = run(snippet, OURS)
            for got in self._run_often(snippet):
                if not got.agrees_with(right):
                    # Every path adds a positive share, so too much means that one
                    # counted twice.
                    is_over = sum(got.grads.values()) > sum(right.grads.values())
                    self._note(
                        "revisit" if is_over else "order",
                        self.walk,
                        snippet,
                        got,
                        right,
                    )
                    return

    def _check_in_company(self, op: Feature) -> None:
        """A net for nameless mistakes: the op twice in one graph, at two points."""
        for sign in self._joiners(set())[:1] if not self._inherits(op) else ():
            lines = (
                f"h = {op.write()}",
                f"k = {op.write('c')}",
                f"y = h {sign} k {sign} a",
            )
            snippet = Snippet({**self.leaves[op], "c": 0.25}, lines)
            got, right = self._run(snippet), op.right(snippet)
            if not got.agrees_with(right):
                self._note("gradient", op.method, snippet, got, right)

    def _run(self, snippet: Snippet, is_known_to_end: bool = False) -> Outcome:
        self.outcomes.append(run(self._seeded(snippet), self.engine, is_known_to_end))
        self._note_excuse(self.outcomes[-1])
        return self.outcomes[-1]

    def _note_excuse(self, got: Outcome) -> None:
        if reason := self.excuse(got.error):
            self.excuses[got.complaint] = reason

    def _set_excused_aside(self) -> list[Finding]:
        excused = [x for x in self.findings.values() if x.got in self.excuses]
        for finding in excused:
            del self.findings[finding.kind, finding.ops[0]]
            self.postponed.update(finding.ops)
        return excused

    def _run_often(self, snippet: Snippet) -> list[Outcome]:
        return [self._run(snippet, is_known_to_end=k > 0) for k in range(RUNS)]

    def _seeded(self, snippet: Snippet) -> Snippet:
        return replace(snippet, lines=snippet.lines + self.seeding)

    def _faults(self, method: str) -> set[Kind]:
        return {kind for kind, where in self.findings if where == method}

    @property
    def _walk_is_wrong(self) -> bool:
        return bool(self._faults(self.walk) - {"seed"})

    def _inherits(self, op: Feature) -> bool:
        """Whether a mistake that is already named could show in this op too."""
        inherits = any(
            self._walk_is_wrong or self._faults(method) for method in op.uses
        )
        if inherits:
            self.postponed.add(op.method)
        return inherits

    def _sound(self, harmless: set[Kind]) -> list[Feature]:
        return [
            op
            for op in self.local
            if not op.uses and self._faults(op.method) <= harmless
        ]

    def _joiners(self, harmless: set[Kind]) -> list[str]:
        return _joining_signs(self._sound(harmless))

    def _note(
        self,
        kind: Kind,
        method: str,
        snippet: Snippet,
        got: Outcome,
        right: Outcome,
        x: str = "",
    ) -> None:
        shown: float | str
        if got.error:
            kind, x, shown = "raises", "a", got.complaint
        else:
            x = x or next(
                x for x in right.grads if not close(got.grads[x], right.grads[x])
            )
            shown = got.grads[x]
        text, quantity = (
            self._seeded(snippet).text(self.engine, True),
            self.engine.gradient,
        )
        finding = Finding(
            kind,
            (method,),
            text,
            quantity.format(y=x),
            shown,
            right.grads[x],
            got.where,
        )
        self.findings.setdefault((kind, method), finding)

    def _summary(self) -> EngineReport:
        excused = self._set_excused_aside()
        name, slips = (
            printable(self.engine.name),
            near_misses(type(self.engine.make(1.0))),
        )
        templates = {op.template for op in self.features}
        present = dict.fromkeys(
            form.method for form in FORMS if form.template in templates
        )
        present |= dict.fromkeys(use.method for use in self.in_place_uses)
        absent = [form for form in self.required if form.template not in templates]
        findings = merged(
            [*self.findings.values(), *(self._missing(f, slips) for f in absent)]
        )
        lacking = [
            form for form in FORMS if form.is_common and form.template not in templates
        ]
        missing = dict.fromkeys(
            f.write() if f.method in present else f.method for f in lacking
        )
        postponed = tuple(
            method for method in (*present, self.walk) if method in self.postponed
        )
        checked = tuple(method for method in present if method not in postponed)
        advice = "\n".join(
            f"{name} has {slips[method]}. Was {method} meant?"
            for method in missing
            if method in slips and all(form.method != method for form in absent)
        )
        unknown = tuple(x for x in own_methods(self.engine) if x not in slips.values())
        reason = f"{name} has {counted(len(findings), 'mistake')}"
        report = EngineReport(
            "fail", reason, findings, checked, tuple(missing), postponed
        )
        report = replace(
            report, unknown=unknown, interface=str(self.engine), advice=advice
        )
        unchecked = "; ".join(
            f"{', '.join(x.ops)} could not be checked: {self.excuses[str(x.got)]}"
            for x in merged(excused)
        )
        if findings:
            return replace(report, advice=f"{advice}\n{unchecked}".strip())
        if excused:
            return replace(report, verdict="unsure", reason=unchecked)
        if postponed or not checked:
            reason = (
                f"too little could be checked: {name} needs a * b to build graphs with"
            )
            return replace(
                report,
                verdict="unsure",
                reason=reason,
                advice=adapter(self.engine.cls.__name__, ["ops"]),
            )
        reason = f"{name} gave the right values and gradients"
        if self.engine.caller_loops:
            reason += f", with our own loop over each node's {self.engine.rule}()"
        return replace(report, verdict="pass", reason=reason)

    def _missing(self, form: Form, slips: dict[str, str]) -> Finding:
        snippet = Snippet({x: IN_EVERY_DOMAIN[x] for x in form.operands}, form.lines)
        if isinstance(
            (outcome := run(snippet, self.engine)).error, NotImplementedError
        ):
            got = "It still raises NotImplementedError"
        elif form.method in slips:
            got = f"There is {slips[form.method]}, but the name must be {form.method}"
        elif hasattr(self.engine.make(1.0), form.method):
            got = outcome.complaint
        else:
            got = f"{self.engine.name} has no such method"
        return Finding(
            "missing", (form.method,), snippet.text(self.engine, False), "", got
        )

    def _summary_of_endless(self, stuck: Stuck) -> EngineReport:
        self._set_excused_aside()
        ops = (form.method for form in FORMS if form.lines == stuck.snippet.lines)
        method = self.walk if stuck.is_in_backward else next(ops, "the forward pass")
        text = stuck.snippet.text(self.engine, stuck.is_in_backward)
        endless = Finding("endless", (method,), text, "", "It never ends")
        findings = merged([*self.findings.values(), endless])
        reason = (
            f"{printable(self.engine.name)} has {counted(len(findings), 'mistake')}"
        )
        return EngineReport("fail", reason, findings, interface=str(self.engine))


def _joining_signs(ops: list[Feature]) -> list[str]:
    written = [op.write() for op in ops]
    return [sign for sign in NEUTRAL if f"a {sign} b" in written]


def _are_one_in_a_set(a: object, b: object) -> bool:
    return isinstance(a, Hashable) and len({a, b}) == 1


def _is_swapped(op: Feature, snippet: Snippet, got: Outcome) -> bool:
    if not op.method.startswith("__r") or got.value is None:
        return False
    swapped = " ".join(reversed(op.write().split()))
    value = run(replace(snippet, lines=(f"y = {swapped}",)), OURS).value
    return value is not None and close(got.value, value)
