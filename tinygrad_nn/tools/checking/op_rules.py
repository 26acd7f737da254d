"""Check the derivative of each op in a graph against that op's own forward rule.

Each node is measured alone, as a function of its operands, at the numbers that it had.
That can show a wrong rule however little it changes the gradient, and names the op.
Far out in a tail, as at tanh(30), no slope shows. There the rule is also tried nearer
to 0, where one does.

Some slopes cannot be measured, as at a kink. If the slope of a node n in its input u is
known only to within e, the gradient of u is in doubt by |n.grad|·e. That doubt goes
back to the leaves as a gradient does:

    doubt(u) = the largest, over the nodes n that use u, of
               |n.grad|·e  and  doubt(n)·(|claimed slope| + e)

So each leaf learns how much of its gradient is not vouched for, and by which op.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tinygrad_nn.derivatives import nodes_between
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import NumericError, Symbol
from tinygrad_nn.tools.checking.directions import WIDE_STEP, SparseVector, Surface
from tinygrad_nn.tools.checking.finite_differences import Slope
from tinygrad_nn.tools.checking.report import Report, RuleCall, WrongEdge, place_of
from tinygrad_nn.tools.checking.verdicts import ClaimEvidence, SlopeComparison
from tinygrad_nn.tools.progress import with_progress

# The walk in from a tail.
_TAIL = 8  # beyond this operand, a function such as tanh is too level to measure
_FAR_TAIL = 750  # exp underflows here, so a walk from further out starts here
_INWARD = 0.75  # what each step multiplies the operands by

# Outside these sizes of operand, even a right rule may give no number.
_TINY = 1e-100  # a square or a cube may underflow
_HUGE = _FAR_TAIL / 4  # a power of exp(x) may overflow, in silence if it is NumPy's

_MOST_POSITIONS_NAMED = 3  # in a message, of an input that an op takes many times
_WANTED = Symbol()  # marks the inputs whose slopes Op.slopes must work out


class GradientDoubt(NamedTuple):
    """The most that one unmeasured slope could change a gradient, and its cause."""

    size: float = 0.0
    obstacle: str = ""


class OpFindings(NamedTuple):
    """What came of checking each op in a graph."""

    doubts: defaultdict[object, GradientDoubt]  # by node
    failure: Report | None  # on the first wrong rule, if there is one


def check_ops(root: Value, leaves: Sequence[Value]) -> OpFindings:
    """Measure each edge from `root` back to `leaves`, and stop at the first wrong one.

    Call it after backward(), as it reads each node's gradient.
    """
    doubts: defaultdict[object, GradientDoubt] = defaultdict(GradientDoubt)
    nodes = list(nodes_between(root, leaves))
    for node, inputs in with_progress(nodes, len(nodes), "ops"):
        call = _OpCall(node, node.operands, inputs)
        comparison = call.compare()
        for i in call.claims:
            failure = _failure(call, i, comparison)
            if failure is not None:
                return OpFindings(doubts, failure)
            for doubt in _doubts_through(call, i, comparison, doubts[node]):
                doubts[inputs[i]] = max(doubts[inputs[i]], doubt)
    return OpFindings(doubts, failure=None)


class _OpCall:
    """A node's op at given operands, with the slopes that its derivative claims there.

    `inputs` are the node's, with None for each that needs no slope. One that the op
    takes several times goes by its first position, and moves in all of them at once.
    So maximum(a, a) has no kink.
    """

    def __init__(
        self, node: Value, operands: Sequence[float], inputs: Sequence[object]
    ) -> None:
        assert node.op is not None
        self.node = node
        self.op = node.op
        self.operands = operands
        self.inputs = inputs
        self.positions = _positions_of(inputs)

        has_overflowed = False
        wanted = [None if input is None else _WANTED for input in inputs]
        try:
            slopes = self.op.slopes(wanted, operands)
        except (ArithmeticError, ValueError) as error:
            slopes = dict.fromkeys(range(len(inputs)), math.nan)
            has_overflowed = isinstance(error, OverflowError | NumericError)
        self.claims: SparseVector = {}
        for i, positions in self.positions.items():
            self.claims[i] = sum([slopes[position] for position in positions])

        self.evidence = ClaimEvidence()
        gives_numbers = math.isfinite(sum(self.claims.values()))
        if not gives_numbers and (has_overflowed or any(map(_is_extreme, operands))):
            self.evidence = ClaimEvidence(leeway=math.inf)

        y = self.op.evaluate(operands)
        self.surface = Surface(self._line, operands, y, self.claims, is_cheap=True)

    def _line(self, direction: SparseVector) -> Callable[[float], float]:
        """Give the op's result as a function of the distance moved in `direction`."""
        entries = [0.0] * len(self.operands)
        for i, entry in direction.items():
            for position in self.positions.get(i, [i]):
                entries[position] = entry
        pairs = list(zip(self.operands, entries, strict=True))

        def height_at(distance: float) -> float:
            return self.op.evaluate([x + distance * entry for x, entry in pairs])

        return height_at

    def compare(self) -> SlopeComparison:
        """Measure the op's slopes, and give the verdicts on its claims."""
        comparison = SlopeComparison(self.surface, [self.evidence] * len(self.inputs))
        comparison.run()
        return comparison

    def describe(self) -> str:
        """Write the call, as in "log(0.5)", with its line of source if it has one."""
        call = self.op.describe(self.operands)
        if self.node.source:
            return f"{call} ({self.node.source})"
        return call


def _positions_of(inputs: Sequence[object]) -> dict[int, list[int]]:
    """Map the first position of each input to all its positions. Leave out None."""
    uses = defaultdict(list)
    for position, input in enumerate(inputs):
        if input is not None:
            uses[input].append(position)
    return {positions[0]: positions for positions in uses.values()}


def _is_extreme(operand: float) -> bool:
    return operand != 0 and not _TINY < abs(operand) < _HUGE


def _doubts_through(
    call: _OpCall, i: int, comparison: SlopeComparison, node_doubt: GradientDoubt
) -> list[GradientDoubt]:
    """List the doubts that reach input `i`: from its node, and from its own slope."""
    claim = call.claims[i]
    error = 0.0
    if comparison.verdicts[i] == "unsure":
        error = call.surface.error_bounds[i]

    doubts = []
    if node_doubt.size != 0 and (claim != 0 or error != 0):  # an exact 0 stops it
        size = node_doubt.size * (abs(claim) + error)
        doubts.append(GradientDoubt(size, node_doubt.obstacle))
    if error != 0 and call.node.grad != 0:
        obstacle = ""
        if i in comparison.slopes:
            obstacle = comparison.slopes[i].obstacle(call.describe())
        doubts.append(GradientDoubt(abs(call.node.grad) * error, obstacle))
    return doubts


def _failure(call: _OpCall, i: int, comparison: SlopeComparison) -> Report | None:
    """Give a report if the rule for input `i` is wrong, here or nearer to 0."""
    slope = comparison.slopes.get(i)
    if slope is None:  # it was only measured in a group
        return None
    if comparison.verdicts[i] == "fail":
        edge = WrongEdge(call.node, i, call.claims[i], measured=slope.value)
        return _report_wrong_rule(call, slope, edge)

    nearer, slope = _walk_in_from_tail(call, i, slope)
    if nearer is call or not slope.refutes(nearer.claims[i]):
        return None
    # That was a quick measurement, and a failure needs a full one.
    comparison = nearer.compare()
    if comparison.verdicts[i] != "fail":
        return None
    edge = WrongEdge(call.node, i, call.claims[i], measured=math.nan)
    return _report_wrong_rule(nearer, comparison.slopes[i], edge)


def _walk_in_from_tail(call: _OpCall, i: int, slope: Slope) -> tuple[_OpCall, Slope]:
    """Shrink the operands until a slope or a kink shows. Give that call and slope."""
    while call.surface.size > _TAIL and not slope.is_precise and not slope.gap:
        factor = min(_INWARD, _FAR_TAIL / call.surface.size)
        operands = [x * factor for x in call.operands]
        try:
            call = _OpCall(call.node, operands, call.inputs)
        except NumericError:  # the op is not defined there
            break
        slope = call.surface.axis(i).measure_quickly([WIDE_STEP], call.claims[i])
    return call, slope


def _report_wrong_rule(call: _OpCall, slope: Slope, edge: WrongEdge) -> Report:
    """Give the report on a wrong edge, whose rule is at odds with `slope` at `call`."""
    i = edge.position
    rules = call.op.rules  # one for each input, or one for all
    rule = rules[min(i, len(rules) - 1)]

    outcome = "raises or gives no number"
    if math.isfinite(call.claims[i]):
        outcome = f"gives {call.claims[i]:.8g}"
    if len(call.operands) > 1:
        positions = call.positions[i][:_MOST_POSITIONS_NAMED]
        inputs = " and ".join(f"input {position + 1}" for position in positions)
        outcome += f" for {inputs}"
    reason = (
        f"the derivative of {call.op.name} is wrong: "
        f"at {call.describe()} it {outcome}, "
        f"but its forward rule has slope {slope.value:.8g}{place_of(rule)}"
    )
    culprit = RuleCall(rule, call.operands)
    return Report("fail", reason, rows=(), op=call.op, wrong_edge=edge, culprit=culprit)
