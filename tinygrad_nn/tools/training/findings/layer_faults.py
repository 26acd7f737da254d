"""Findings on what gets through the layers: dead, identical and vanishing."""

import math
from collections import Counter
from itertools import pairwise

from tinygrad_nn.tools.formatting import rounded, size_of
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding, listed
from tinygrad_nn.tools.training.run.survey import FlatOp, negligible_gradient
from tinygrad_nn.tools.training.run.weights import Weight

STALLED = 0.2  # of the first loss is left
MOSTLY_DEAD = 0.7  # of a layer: a sound ReLU layer may well lose half
LASTING = 0.2  # of the updates: over fewer, the rows may be of one kind
VANISHING = 100  # times smaller in the first layer than in the last
HARDLY_MOVED = 0.02  # of a layer's size


def dead(evidence: Evidence) -> TrainingFinding | None:
    """Find the last layer that a flat op keeps the gradient from, to the run's end."""
    for depth, layer in reversed(evidence.layers.items()):
        flat_ops = [x.flat_ops[depth] for x in evidence.surveys if depth in x.flat_ops]
        if flat_ops:
            deaths = _deaths(evidence, layer, flat_ops[-1])
            weights = _dead_that_matter(evidence, layer, deaths)
            if weights and evidence.is_solved and depth == max(evidence.layers):
                return None  # as behind a hinge, once every row is right
            if weights:
                since = sorted(deaths[weight] for weight in weights)[len(weights) // 2]
                return _dead_finding(evidence, flat_ops[-1], weights, since)
    return None


def _deaths(
    evidence: Evidence, layer: list[Weight], flat_op: FlatOp
) -> dict[Weight, int]:
    """Give the pass since which each blocked weight has had next to no gradient."""
    training = evidence.training
    updates = evidence.updates
    # A ReLU that is off lets nothing through. Any trickle is that of a row well fitted.
    limits = [
        0.0 if flat_op.name == "relu" else negligible_gradient(x.loss) * x.passes
        for x in updates
    ]
    deaths = {}
    for weight in filter(evidence.is_blocked, layer):
        since = len(updates)
        for update, limit in zip(reversed(updates), reversed(limits), strict=True):
            if abs(evidence.gradient(weight, update)) > limit:
                break
            since -= 1
        if len(updates) - since < LASTING * len(updates):
            continue
        passes = updates[-1].last_pass - updates[since].first_pass + 1
        if training.is_snapshot and weight not in evidence.moved:
            deaths[weight] = evidence.first_pass
        elif passes >= training.passes_that_show_all:
            deaths[weight] = updates[since].first_pass
    return deaths


def _dead_that_matter(
    evidence: Evidence, layer: list[Weight], deaths: dict[Weight, int]
) -> list[Weight]:
    """Give a layer's dead weights, if that is all, or is most and the loss stalls."""
    weights = [weight for weight in layer if weight in deaths]
    is_stalled = evidence.loss_left > STALLED
    if len(weights) >= len(layer) * (MOSTLY_DEAD if is_stalled else 1):
        return weights
    # Beside others of its depth, a gate or a branch may be dead as a whole.
    alive = {weight.group for weight in layer if weight not in deaths}
    whole = [weight for weight in weights if weight.group not in alive]
    return whole if is_stalled and len({x.group for x in whole}) < len(whole) else []


def _dead_finding(
    evidence: Evidence, flat_op: FlatOp, weights: list[Weight], since: int
) -> TrainingFinding:
    names = evidence.names(weights)
    total = sum(x.group in names or x.name in names for x in evidence.weights)
    which = listed(names)
    if len(weights) < total:
        which = f"{len(weights):,} of the {total:,} weights in {which}"
    op = {"*": "product", "dot": "product", "/": "division"}.get(flat_op.name)
    recorded = (
        f"The gradient of {which} is 0 on every row, or next to it. It stops at the "
        f"{op or flat_op.name}"
    )
    if flat_op.operand is not None:
        recorded += f", which is flat at an input such as {rounded(flat_op.operand)}"
    where = flat_op.source or evidence.surveys[0].op_lines.get(flat_op.name, "")
    return TrainingFinding(
        "dead",
        names,
        where or evidence.line_that_uses(weights),
        since,
        f"{recorded}.",
        _cause_of_death(flat_op, was_alive=since > evidence.first_pass),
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
    """Find layers in which each weight has a twin, at the start and at the end."""
    moved = [weight for weight in evidence.weights if weight in evidence.moved]
    repeated = [weight for weight in moved if weight.is_repeated]
    if repeated:
        names = evidence.names(repeated)
        return TrainingFinding(
            "identical",
            names,
            evidence.line_that_uses(repeated),
            evidence.first_pass,
            f"In {listed(names)}, the entries of a list are one and the same object.",
            "[x] * n repeats x, and makes no copy. Write [make() for _ in range(n)].",
        )

    layers = list(evidence.layers.values())
    weights: list[Weight] = []
    for layer, next_layer in pairwise([*layers, []]):
        if _has_twin_neurons(evidence, layer, next_layer):
            weights += layer
    if not weights:
        return None
    names = evidence.names(weights)
    return TrainingFinding(
        "identical",
        names,
        evidence.line_that_uses(weights),
        evidence.first_pass,
        f"The neurons of {listed(names)} start alike, and stay so.",
        "Equal neurons get equal gradients, so they can only ever act as one. Start "
        "each weight at a random number of its own, and seed the generator only once.",
    )


def _has_twin_neurons(
    evidence: Evidence, layer: list[Weight], next_layer: list[Weight]
) -> bool:
    """The weights within one neuron may rightly stay alike, as they do for AND."""
    twins = _twins(evidence, layer)
    if len(twins) < 0.9 * len(layer):
        return False
    first = evidence.updates[0].before
    are_copies = len({first[evidence.place[weight]] for weight in twins} - {0, 1}) > 1
    partners = evidence.surveys[0].partners
    are_factors = all(partners.get(x) in evidence.trained for x in layer[:2])
    return are_copies or are_factors or bool(_twins(evidence, next_layer))


def _twins(evidence: Evidence, layer: list[Weight]) -> list[Weight]:
    """List the weights that begin, and end, just as another does."""
    first = evidence.updates[0]
    last = evidence.last_numbers
    places = [evidence.place[weight] for weight in layer]
    starts = Counter(first.before[i] for i in places)
    # Sums in another order differ in their last digits.
    fates = {
        weight: (first.before[i], f"{first.gradients[i]:.6g} {last[i]:.4g}")
        for weight, i in zip(layer, places, strict=True)
        if starts[first.before[i]] > 1
    }
    counts = Counter(fates.values())
    return [weight for weight, fate in fates.items() if counts[fate] > 1]


def vanishing(evidence: Evidence) -> TrainingFinding | None:
    """Find a gradient that shrinks from layer to layer, and not at any one of them."""
    layers = list(evidence.layers.values())
    if len(layers) < 3:
        return None
    sizes = [_gradient_size(evidence, layer) for layer in layers]
    if not all(size > 0 for size in sizes):  # that is the work of dead neurons
        return None
    shrinkings = [math.log(later / earlier) for earlier, later in pairwise(sizes)]
    total = sum(shrinkings)
    is_gradual = max(shrinkings) < 0.75 * total
    # The last bias alone may lower the loss a long way.
    least = VANISHING if evidence.loss_left > STALLED else VANISHING**2
    if total < math.log(least) or not is_gradual or _has_moved(evidence, layers[0]):
        return None

    first = evidence.names(layers[0])
    last = evidence.names(layers[-1])
    return TrainingFinding(
        "vanishing",
        first,
        evidence.line_that_uses(layers[0]),
        evidence.first_pass,
        f"The gradient vanishes: its size is {rounded(sizes[-1])} in {listed(last)}, "
        f"but only {rounded(sizes[0])} in {listed(first)}. Each layer on the way "
        f"back divides it by about {rounded(math.exp(total / len(shrinkings)))}.",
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
    last = evidence.last_numbers
    distance = size_of([last[i] - first[i] for i in places])
    return distance > HARDLY_MOVED * size_of([first[i] for i in places])
