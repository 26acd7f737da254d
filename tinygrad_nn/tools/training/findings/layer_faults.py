"""Findings on what gets through the layers: dead, identical and vanishing."""

import math
from collections import Counter
from itertools import pairwise

from tinygrad_nn.tools.formatting import counted, rounded, size_of
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding, listed
from tinygrad_nn.tools.training.run.survey import FlatOp, negligible_gradient
from tinygrad_nn.tools.training.run.weights import Weight

STALLED = 0.2  # of the first loss is left
MOSTLY_DEAD = 0.7  # of a layer: a sound ReLU layer may well lose half
LEAST_DEAD_UPDATES = 8  # on a few rows, any ReLU may be off
VANISHING = 100  # times smaller in the first layer than in the last
HARDLY_MOVED = 0.02  # of a layer's size


def dead(evidence: Evidence) -> TrainingFinding | None:
    """Find layers that a flat op keeps the gradient from, to the end of the run."""
    if evidence.is_solved:
        return None
    deaths = _deaths(evidence)
    for depth, layer in reversed(evidence.layers.items()):
        flat_op = _flat_op_at(evidence, depth)
        weights = _dead_that_matter(evidence, layer, deaths)
        if flat_op is not None and weights:
            # Those before it starve too, though their own ops may be sound.
            earlier = [x for x in deaths if evidence.depths[x] < depth]
            return _dead_finding(evidence, flat_op, weights, earlier, deaths)
    return None


def _deaths(evidence: Evidence) -> dict[Weight, int]:
    """Give the pass since which each blocked weight has had next to no gradient."""
    last_states = {
        weight: weight in survey.blocked
        for survey in evidence.surveys
        for weight in survey.depths
    }
    updates = evidence.updates
    limits = [
        negligible_gradient(x.loss) * (x.last_pass - x.first_pass + 1) for x in updates
    ]
    least = 1 if evidence.training.is_snapshot else LEAST_DEAD_UPDATES
    deaths = {}
    for weight, is_blocked in last_states.items():
        if not is_blocked or weight not in evidence.trained:
            continue
        gradients = evidence.gradients_of(weight)
        since = len(updates)
        while since and abs(gradients[since - 1]) <= limits[since - 1]:
            since -= 1
        is_for_good = since == 0 and evidence.history.passes >= least
        if len(updates) - since >= least or is_for_good:
            deaths[weight] = updates[since].first_pass
    return deaths


def _flat_op_at(evidence: Evidence, depth: int) -> FlatOp | None:
    found = (x.flat_ops.get(depth) for x in reversed(evidence.surveys))
    return next(filter(None, found), None)


def _dead_that_matter(
    evidence: Evidence, layer: list[Weight], deaths: dict[Weight, int]
) -> list[Weight]:
    """Give a layer's dead weights, if that is all of it, or most and the loss stalls."""
    weights = [weight for weight in layer if weight in deaths]
    is_stalled = evidence.loss_left > STALLED
    if len(weights) >= len(layer) * (MOSTLY_DEAD if is_stalled else 1):
        return weights
    # Beside others of its depth, a gate or a branch may be dead as a whole.
    alive = {weight.group for weight in layer if weight not in deaths}
    whole = [weight for weight in weights if weight.group not in alive]
    return whole if is_stalled and len({x.group for x in whole}) < len(whole) else []


def _dead_finding(
    evidence: Evidence,
    flat_op: FlatOp,
    weights: list[Weight],
    earlier: list[Weight],
    deaths: dict[Weight, int],
) -> TrainingFinding:
    names = evidence.names([*earlier, *weights])
    since = sorted(deaths[weight] for weight in weights)[len(weights) // 2]
    op = {"*": "product", "dot": "product", "/": "division"}.get(flat_op.name)
    recorded = (
        f"The gradient of {listed(names)} is 0 on every row, or next to it "
        f"({counted(len(earlier) + len(weights), 'weight')}). It stops at the "
        f"{op or flat_op.name}"
    )
    if flat_op.operand is not None:
        recorded += f", which is flat at {rounded(flat_op.operand)}"
    where = flat_op.source or evidence.surveys[0].op_lines.get(flat_op.name, "")
    return TrainingFinding(
        "dead",
        names,
        where or evidence.line_that_uses(weights),
        since,
        f"{recorded}.",
        _cause_of_death(flat_op, since > evidence.updates[0].first_pass),
    )


def _cause_of_death(flat_op: FlatOp, was_alive: bool) -> str:
    if was_alive:
        return (
            "They began alive, and steps that were too large took them there. Lower "
            "the learning rate, and scale the inputs to about 1."
        )
    if flat_op.name == "relu":
        return (
            "It was off from the start. Begin with small random weights and biases of "
            "0, centre the inputs on 0, or use a leaky ReLU."
        )
    if flat_op.name in ("softmax", "/"):
        return "A softmax of one number is always 1. For one output, use a sigmoid."
    if flat_op.name in ("*", "dot"):
        return "The other factor is 0. Begin that with a random number."
    if flat_op.name in ("step", "sign"):
        return "That op is flat everywhere. Train with a smooth one, such as a sigmoid."
    return (
        "It was saturated from the start. Scale the inputs to about 1, and begin with "
        "smaller weights."
    )


def identical(evidence: Evidence) -> TrainingFinding | None:
    """Find hidden layers in which each weight has a twin, at the start and the end."""
    trained = [weight for weight in evidence.weights if weight in evidence.moved]
    repeated = sorted({weight.repeated_in for weight in trained} - {""})
    first_pass = evidence.updates[0].first_pass
    if repeated:
        return TrainingFinding(
            "identical",
            repeated,
            evidence.line_that_uses(x for x in trained if x.repeated_in),
            first_pass,
            f"The entries of {listed(repeated)} are all one and the same object.",
            "[x] * n repeats x, and does not copy it. Write [make() for _ in range(n)].",
        )

    if (
        len(evidence.updates) < 2
        and not evidence.training.is_snapshot
        and evidence.history.passes < 2
    ):
        return None
    partners = {x: y for survey in evidence.surveys for x, y in survey.partners.items()}
    weights = []
    for depth, layer in evidence.layers.items():
        has_factors = all(partners.get(x) in evidence.trained for x in layer[:2])
        is_hidden = depth < max(evidence.layers) or has_factors
        if len(layer) > 1 and _are_twins(evidence, layer, is_hidden):
            weights += layer
    if not weights:
        return None
    names = evidence.names(weights)
    return TrainingFinding(
        "identical",
        names,
        evidence.line_that_uses(weights),
        first_pass,
        f"The neurons of {listed(names)} start alike, and stay so.",
        "Equal neurons get equal gradients, so they can only ever act as one. Start "
        "each weight at a random number of its own, and seed the generator only once.",
    )


def _are_twins(evidence: Evidence, layer: list[Weight], is_hidden: bool) -> bool:
    """In a last layer, weights that start at 0 may rightly stay alike, as for AND."""
    first = evidence.updates[0]
    last = evidence.updates[-1]
    fates = []
    for weight in layer:
        i = evidence.place[weight]
        # Sums in another order differ in their last digits.
        fates.append((first.before[i], f"{first.gradients[i]:.6g} {last.after[i]:.4g}"))
    counts = Counter(fates)
    twins = [fate for fate in fates if counts[fate] > 1]
    are_random = len({start for start, _ in twins} - {0, 1}) > 1
    return len(twins) >= 0.9 * len(layer) and (is_hidden or are_random)


def vanishing(evidence: Evidence) -> TrainingFinding | None:
    """Find a gradient that shrinks from layer to layer, and not at any one of them."""
    layers = list(evidence.layers.values())
    if len(layers) < 3 or evidence.loss_left < STALLED:
        return None
    sizes = [_gradient_size(evidence, layer) for layer in layers]
    if not all(size > 0 for size in sizes):  # that is the work of dead neurons
        return None
    shrinkings = [math.log(later / earlier) for earlier, later in pairwise(sizes)]
    total = sum(shrinkings)
    is_gradual = max(shrinkings) < 0.75 * total
    if total < math.log(VANISHING) or not is_gradual or _has_moved(evidence, layers[0]):
        return None

    first = evidence.names(layers[0])
    last = evidence.names(layers[-1])
    return TrainingFinding(
        "vanishing",
        first,
        evidence.line_that_uses(layers[0]),
        evidence.updates[0].first_pass,
        f"The gradient vanishes: its size is {rounded(sizes[-1])} in {listed(last)}, "
        f"but only {rounded(sizes[0])} in {listed(first)}, which hardly moves. Each "
        f"layer on the way back divides it by about "
        f"{rounded(math.exp(total / len(shrinkings)))}.",
        "Each multiplies it by its weights and by its activation's slope, and a "
        "sigmoid's is at most 0.25. Use fewer layers, ReLUs or skip connections, and "
        "first weights of about 1/sqrt(inputs).",
    )


def _gradient_size(evidence: Evidence, layer: list[Weight]) -> float:
    """Give the size of a layer's gradients over the first few updates."""
    places = [evidence.place[weight] for weight in layer]
    return size_of([x.gradients[i] for x in evidence.updates[:4] for i in places])


def _has_moved(evidence: Evidence, layer: list[Weight]) -> bool:
    places = [evidence.place[weight] for weight in layer]
    first = evidence.updates[0].before
    last = evidence.updates[-1].after
    distance = size_of([last[i] - first[i] for i in places])
    return distance > HARDLY_MOVED * size_of([first[i] for i in places])
