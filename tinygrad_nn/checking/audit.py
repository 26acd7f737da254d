"""Check each node's local derivatives against its own forward rule."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..derivatives import edges_between
from ..engine import Value
from ..ops import NumericError, Op, Symbol, as_result
from ..support.progress import with_progress
from .directions import Moves, Surface
from .slopes import EPSILON, PRECISE, Slope

STEP = 1 / 4  # one op is cheap and mostly smooth, so it gets a wide step, with little rounding
TAIL = 8  # beyond this operand, a function such as tanh is too level to measure
FAR_TAIL = 750  # exp underflows here, so a walk in from further out starts here
INWARD = 0.75  # what each step of that walk multiplies the operands by
MODERATE = 1e100  # between this and its inverse, a square or a cube stays a float
_NEEDED = Symbol()  # marks the inputs whose slopes Op.slopes must work out


@dataclass
class Trust:
    """How far the gradient of one node can be trusted."""

    magnitude: float = 0.0  # the gradient's size if no two paths cancelled
    uncertainty: float = 0.0  # how wrong it could be, for slopes that were not measured exactly
    largest_share: float = 0.0  # of that uncertainty...
    obstacle: str = ""  # ...and its cause

    @property
    def tolerance(self) -> float:
        return PRECISE * self.magnitude

    @property
    def is_sure(self) -> bool:
        return self.uncertainty <= self.tolerance < math.inf


class Audit:
    """Walk the graph backwards from `root`, measuring every edge that leads to one of `leaves`."""

    def __init__(self, root: Value, leaves: Sequence[Value]) -> None:
        self.wrong_op: Op | None = None
        self.fault = ""
        self.noise = 0.0  # the rounding that reaches the root
        self.trust: dict[object, Trust] = defaultdict(Trust, {root: Trust(magnitude=1.0)})
        nodes = list(edges_between(root, leaves))
        for node, inputs in with_progress(nodes, len(nodes), "ops"):
            assert node.op is not None
            self.noise += EPSILON * abs(node.data) * self.trust[node].magnitude
            self._check(node, node.op, inputs)

    def _check(self, node: Value, op: Op, inputs: Sequence[object]) -> None:
        call, above = _Call(op, node.operands, inputs), self.trust[node]
        source = f" ({node.source})" if node.source else ""
        for i, miss, slope in call.measure_all():
            if slope and (fault := call.fault(i, slope) or call.fault_nearer_in(i, slope)):
                self.wrong_op, self.fault = op, fault + source

            size, below = call.size(i), self.trust[inputs[i]]
            inherited, own = _times(above.uncertainty, size + miss), _times(above.magnitude, miss)
            below.magnitude += above.magnitude * size
            below.uncertainty += inherited + own
            if max(inherited, own) > below.largest_share:
                below.largest_share, below.obstacle = max(inherited, own), above.obstacle
                if own >= inherited and slope:
                    below.obstacle = slope.obstacle(op.describe(node.operands) + source)


class _Call:
    """One op at given operands. An input goes by its first position; those that are None stay."""

    def __init__(self, op: Op, operands: Sequence[float], inputs: Sequence[object]) -> None:
        self.op, self.operands, self.inputs = op, operands, inputs
        uses = defaultdict(list)  # both edges of maximum(a, a) move together: no kink there
        for position, input in enumerate(inputs):
            if input is not None:
                uses[input].append(position)
        self.positions = {positions[0]: positions for positions in uses.values()}
        self.overflowed = False
        self.slopes = self._run_rule()
        self.claims = {i: sum(self.slopes[p] for p in ps) for i, ps in self.positions.items()}
        self.largest = max(map(abs, operands))
        self.surface = Surface(self._height, operands, op.evaluate(operands))

    def _run_rule(self) -> dict[int, float]:
        needed = [None if input is None else _NEEDED for input in self.inputs]
        try:
            slopes = self.op.slopes(needed, self.operands)
            return {position: as_result(slope) for position, slope in slopes.items()}
        except (ArithmeticError, ValueError) as error:
            self.overflowed = isinstance(error, OverflowError | NumericError)
            return dict.fromkeys(range(len(needed)), math.nan)

    def _height(self, moves: Moves) -> float:
        operands = list(self.operands)
        for i, x in moves.items():
            for position in self.positions[i]:
                operands[position] = x
        return self.op.evaluate(operands)

    def size(self, i: int) -> float:
        size = sum(abs(self.slopes[position]) for position in self.positions[i])
        return size if math.isfinite(size) else 0.0

    def measure_all(self) -> Iterator[tuple[int, float, Slope | None]]:
        """Yield each input, how wrong its claim could be, and its slope if measured alone."""
        for i, bound in self.surface.sift(self.claims, lambda i: PRECISE * abs(self.claims[i])):
            yield (i, *self.measure(i)) if bound is None else (i, bound, None)

    def measure(self, i: int) -> tuple[float, Slope]:
        curve, claim = self.surface.axis(i, self.largest), self.claims[i]
        slope = curve.glance([STEP, abs(curve.x) * STEP / 2, self.largest * STEP / 2], claim)
        if not (slope.confirms(claim) or (slope.flat and claim == 0)):
            slope = curve.scan()
        return curve.miss(slope, claim), slope

    def fault(self, i: int, slope: Slope) -> str:
        """Say what is wrong with the derivative rule, if the measured slope shows anything."""
        claim = self.claims[i]
        if not (slope.refutes(claim) if math.isfinite(claim) else self._must_have_a_derivative()):
            return ""
        which = " and ".join(f"input {position + 1}" for position in self.positions[i][:3])
        gives = f"gives {claim:.8g}" if math.isfinite(claim) else "raises or gives no number"
        if len(self.operands) > 1:
            gives += f" for {which}"
        return (
            f"the derivative of {self.op.name} is wrong: at {self.op.describe(self.operands)} it "
            f"{gives}, but its forward rule has slope {slope.value:.8g}"
        )

    def _must_have_a_derivative(self) -> bool:
        """A rule may fail for the sake of any one input, or for an overflow on the way."""
        if self.overflowed or not all(map(_is_moderate, self.operands)):
            return False
        whole = _Call(self.op, self.operands, range(len(self.operands)))
        slopes = (whole.measure(i)[1] for i in whole.claims)
        return all(
            (s.flat and self.largest < FAR_TAIL / 4)  # NumPy's exp(x)**2 overflows in silence
            or (s.confirms(s.value) and _is_moderate(s.value))
            for s in slopes
        )

    def fault_nearer_in(self, i: int, slope: Slope) -> str:
        """Far out in a tail, as at tanh(30), no slope shows. Try the rule where one first does."""
        call = self
        while not slope.confirms(slope.value) and not slope.gap and call.largest > TAIL:
            shrink = min(INWARD, FAR_TAIL / call.largest)
            try:
                call = _Call(self.op, [x * shrink for x in call.operands], self.inputs)
            except NumericError:
                break
            slope = call.surface.axis(i, call.largest).glance([STEP], call.claims[i])
        is_suspect = call is not self and slope.refutes(call.claims[i])
        return call.fault(i, call.measure(i)[1]) if is_suspect else ""


def _is_moderate(x: float) -> bool:
    return not x or 1 / MODERATE < abs(x) < MODERATE


def _times(a: float, b: float) -> float:
    return a * b if a and b else 0.0  # no uncertainty passes through an exact zero
