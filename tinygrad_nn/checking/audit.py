"""Check each node's local derivatives against its own forward rule."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..derivatives import edges_between
from ..engine import Value
from ..ops import NumericError, Op, Symbol, as_result
from .slopes import PRECISE, Curve, Slope

_NEEDED = Symbol()  # marks the inputs whose slopes Op.slopes must work out


@dataclass
class Trust:
    """How far the gradient of one node can be trusted."""

    bulk: float = 0.0  # the gradient's size if no two paths cancelled
    doubt: float = 0.0  # how wrong it could be, for the slopes that were not measured exactly
    worst: float = 0.0  # the largest single share of that doubt...
    why: str = ""  # ...and its cause


class Audit:
    """Walk the graph backwards from `root`, measuring every edge that leads to one of `leaves`."""

    def __init__(self, root: Value, leaves: Sequence[Value]) -> None:
        self.guilty: Op | None = None
        self.charge = ""
        self.noise = 0.0  # the size of the numbers whose rounding reaches the root
        self.trust: dict[object, Trust] = defaultdict(Trust, {root: Trust(bulk=1.0)})
        for node, inputs in edges_between(root, leaves):
            assert node.op is not None
            self.noise += abs(node.data) * self.trust[node].bulk
            self._check(node, node.op, inputs)

    def _check(self, node: Value, op: Op, inputs: Sequence[object]) -> None:
        positions = defaultdict(list)  # both edges of maximum(a, a) move together: no kink there
        for position, input in enumerate(inputs):
            if input is not None:
                positions[input].append(position)
        above, call = self.trust[node], op.describe(node.operands)
        source = f" ({node.source})" if node.source else ""
        for input, moved in positions.items():
            edge = _Edge(op, node.operands, moved)
            slope = edge.measure()
            if charge := edge.charge(slope) or edge.charge_from_nearer_in(slope):
                self.guilty, self.charge = op, charge + source

            spread, below = edge.spread(slope), self.trust[input]
            inherited, own = _times(above.doubt, edge.size + spread), _times(above.bulk, spread)
            below.bulk += above.bulk * edge.size
            below.doubt += inherited + own
            if max(inherited, own) > below.worst:
                below.worst = max(inherited, own)
                below.why = trouble(slope, call + source) if own >= inherited else above.why


class _Edge:
    """One op at given operands, as a function of those at the positions `moved`."""

    def __init__(self, op: Op, operands: Sequence[float], moved: list[int]) -> None:
        self.op, self.operands, self.moved = op, operands, moved
        needed = [_NEEDED if i in moved else None for i in range(len(operands))]
        try:
            slopes = op.slopes(operands, needed)
            claims = [as_result(slopes[i]) for i in moved]
        except (ArithmeticError, ValueError):
            claims = [math.nan]
        self.claim = sum(claims)
        self.size = sum(map(abs, claims)) if math.isfinite(self.claim) else 0.0
        x, self.largest = operands[moved[0]], max(map(abs, operands))
        self.curve = Curve(self._height, x, op.evaluate(operands), scale=self.largest)

    def _height(self, x: float) -> float:
        operands = list(self.operands)
        for position in self.moved:
            operands[position] = x
        return self.op.evaluate(operands)

    def measure(self) -> Slope:
        slope = self.curve.glance([0.25, abs(self.curve.x) / 8, self.largest / 8], self.claim)
        agreed = slope.confirms(self.claim) or (slope.flat and self.claim == 0)
        return slope if agreed else self.curve.scan()

    def charge(self, slope: Slope) -> str:
        """Say what is wrong with the derivative rule, if the measured slope shows anything."""
        wrong = slope.refutes(self.claim)
        if not math.isfinite(self.claim):
            # A rule may raise for the sake of another input, or for an overflow on the way.
            plainly_there = slope.confirms(slope.value) and 1e-100 < abs(slope.value) < 1e100
            wrong = plainly_there and len(self.operands) == 1
        if not wrong:
            return ""
        which = " and ".join(f"input {i + 1}" for i in self.moved[:3])
        return (
            f"the derivative of {self.op.name} is wrong: at {self.op.describe(self.operands)} it "
            f"gives {self.claim:.8g}{f' for {which}' * (len(self.operands) > 1)}, "
            f"but its forward rule has slope {slope.value:.8g}"
        )

    def charge_from_nearer_in(self, slope: Slope) -> str:
        """Far out in a tail, as at tanh(30), no slope shows. Try the rule where one first does."""
        edge = self
        while not slope.confirms(slope.value) and not slope.gap and edge.largest > 8:
            shrink = 0.75 if edge.largest < 1000 else 1000 * 0.75 / edge.largest
            try:
                edge = _Edge(self.op, [x * shrink for x in edge.operands], self.moved)
            except NumericError:
                break
            slope = edge.curve.glance([0.25], edge.claim)
        in_the_tail = edge is not self and abs(slope.value) < 1e-2
        return edge.charge(edge.measure()) if in_the_tail and slope.refutes(edge.claim) else ""

    def spread(self, slope: Slope) -> float:
        """How far the true slope could be from the claim."""
        miss = abs(self.claim - slope.value) + slope.error
        if not math.isfinite(miss):
            return math.inf
        # A zero has no relative error to speak of. At a peak, compare with the slopes around it.
        level = abs(self.claim) <= 1e-14 * slope.steepness * abs(self.curve.x)
        truly_flat = slope.flat and slope.error <= PRECISE * max(1, abs(self.curve.y))
        return 0.0 if level and (truly_flat or miss <= 1e-9 * slope.steepness) else miss


def trouble(slope: Slope, what: str) -> str:
    """Say why a slope could not be measured."""
    if math.isnan(slope.value):
        return f"{what} is at the edge of its domain"
    if slope.gap:
        return f"{what} is at a kink, where the slopes on the two sides differ"
    return f"floats have too little precision to measure the slope of {what}"


def _times(a: float, b: float) -> float:
    return a * b if a and b else 0.0  # no doubt passes through an exact zero
