"""Check each node's local derivatives against its own forward rule."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from tinygrad_nn.derivatives import nodes_between
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import NumericError, Symbol
from tinygrad_nn.tools.checking.directions import WIDE_STEP, SparseVector, Surface
from tinygrad_nn.tools.checking.finite_differences import Slope
from tinygrad_nn.tools.checking.report import Report, WrongEdge, place_of
from tinygrad_nn.tools.checking.verdicts import ClaimEvidence, SlopeComparison
from tinygrad_nn.tools.progress import with_progress

TAIL = 8  # beyond this operand, a function such as tanh is too level to measure
FAR_TAIL = 750  # exp underflows here, so a walk in from further out starts here
INWARD = 0.75  # what each step of that walk multiplies the operands by
TINY = 1e-100  # a square or a cube of anything smaller may underflow
_NEEDED = Symbol()  # marks the inputs whose slopes Op.slopes must work out

# For each node, the most that one unsure slope could change its gradient, and why it is
# unsure.
Doubts = dict[object, tuple[float, str]]


def audit(root: Value, leaves: Sequence[Value]) -> tuple[Doubts, Report | None]:
    """After backward(), measure each edge from `root` to `leaves`.

    Stop at the first wrong one.
    """
    doubts: Doubts = defaultdict(lambda: (0.0, ""))
    nodes = list(nodes_between(root, leaves))
    for node, inputs in with_progress(nodes, len(nodes), "ops"):
        call, (doubt, obstacle) = _Call(node, node.operands, inputs), doubts[node]
        found = SlopeComparison(call.surface, call.known)
        for i, claim in call.claims.items():
            verdict, slope = found.verdicts[i], found.slopes.get(i)
            if slope and (failure := call.failure(i, verdict, slope)) is not None:
                return doubts, failure
            miss = call.surface.error_bounds[i] if verdict == "unsure" else 0.0
            if doubt and (claim or miss):  # none passes through an exact zero
                doubts[inputs[i]] = max(
                    doubts[inputs[i]], (doubt * (abs(claim) + miss), obstacle)
                )
            if miss and node.grad:
                cause = slope.obstacle(call.describe()) if slope else ""
                doubts[inputs[i]] = max(
                    doubts[inputs[i]], (abs(node.grad) * miss, cause)
                )
    return doubts, None


class _Call:
    """A node's op at given operands.

    An input goes by its first position, and a None stays put.
    """

    def __init__(
        self, node: Value, operands: Sequence[float], inputs: Sequence[object]
    ) -> None:
        assert node.op is not None
        self.node, self.op, self.operands, self.inputs = node, node.op, operands, inputs
        # Both edges of maximum(a, a) move together, so there is no kink there.
        uses = defaultdict(list)
        for position, input in enumerate(inputs):
            uses[input].append(position)
        self.positions = {ps[0]: ps for input, ps in uses.items() if input is not None}
        # Even a right rule may overflow on the way, and NumPy's exp(x)**2 does so in
        # silence.
        is_extreme = any(x and not TINY < abs(x) < FAR_TAIL / 4 for x in operands)
        try:
            slopes = self.op.slopes(
                [None if x is None else _NEEDED for x in inputs], operands
            )
        except (ArithmeticError, ValueError) as error:
            slopes = dict.fromkeys(range(len(inputs)), math.nan)
            is_extreme |= isinstance(error, OverflowError | NumericError)
        self.claims = {
            i: sum([slopes[p] for p in ps]) for i, ps in self.positions.items()
        }
        is_excused = is_extreme and not math.isfinite(sum(self.claims.values()))
        self.known = [ClaimEvidence(doubt=math.inf if is_excused else 0.0)] * len(
            inputs
        )
        self.surface = Surface(
            self._line, operands, self.op.evaluate(operands), self.claims
        )
        self.surface.step = WIDE_STEP  # one op is cheap and mostly smooth

    def _line(self, direction: SparseVector) -> Callable[[float], float]:
        entries = {
            p: entry
            for i, entry in direction.items()
            for p in self.positions.get(i, [i])
        }
        pairs = [
            (x, entries.get(position, 0.0)) for position, x in enumerate(self.operands)
        ]
        return lambda distance: self.op.evaluate(
            [x + distance * entry for x, entry in pairs]
        )

    def describe(self) -> str:
        return self.op.describe(self.operands) + (
            f" ({x})" if (x := self.node.source) else ""
        )

    def failure(self, i: int, verdict: str, slope: Slope) -> Report | None:
        """Far out in a tail, as at tanh(30), no slope shows.

        In that case, try the rule where one does.
        """
        call, measured = self, slope.value if verdict == "fail" else math.nan
        with suppress(NumericError):
            while verdict != "fail" and call.surface.size > TAIL:
                if slope.confirms(slope.value) or slope.gap:
                    break
                shrink = min(INWARD, FAR_TAIL / call.surface.size)
                call = _Call(
                    self.node, [x * shrink for x in call.operands], self.inputs
                )
                slope = call.surface.axis(i).measure_quickly(
                    [WIDE_STEP], call.claims[i]
                )
        if call is not self and slope.refutes(call.claims[i]):
            found = SlopeComparison(call.surface, call.known)
            verdict, slope = found.verdicts[i], found.slopes.get(i, slope)
        if verdict != "fail":
            return None
        rule, claim = self.op.rules[min(i, len(self.op.rules) - 1)], call.claims[i]
        gives = (
            f"gives {claim:.8g}"
            if math.isfinite(claim)
            else "raises or gives no number"
        )
        if len(self.operands) > 1:
            gives += " for " + " and ".join(
                f"input {p + 1}" for p in self.positions[i][:3]
            )
        reason = (
            f"the derivative of {self.op.name} is wrong: "
            f"at {call.describe()} it {gives}, "
        )
        reason += f"but its forward rule has slope {slope.value:.8g}{place_of(rule)}"
        edge = WrongEdge(self.node, i, self.claims[i], measured)
        return Report(
            "fail", reason, (), self.op, wrong_edge=edge, culprit=(rule, call.operands)
        )
