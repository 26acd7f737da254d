"""Say in words what is going wrong in training."""

from itertools import pairwise

from tinygrad_nn.tools.live.playground.replay import Segment
from tinygrad_nn.tools.viz.graph.network import Column

VANISHING = 100  # times smaller in the first layer than in the last
STATES = {
    "dead": "dead: off for every row, so no gradient comes through",
    "saturated": (
        "saturated: where the curve is flat for most rows, so little gradient passes"
    ),
}


def divergence(cause: object, segments: list[Segment]) -> str:
    """From before the change that may be to blame, Play would only reach it again."""
    suspects = [
        after.start
        for before, after in pairwise(segments)
        if after.tuning.lr >= before.tuning.lr and after.tuning.l2 >= before.tuning.l2
    ]
    back = f"Go back to the mark at step {suspects[-1]:,}" if suspects else "Go back"
    setting = "the rate or L2" if segments[-1].tuning.l2 else "the rate"
    return f"Training diverged: {cause}. {back} or press Reset, and lower {setting}."


def overshooting(loss: float, first_loss: float) -> list[str]:
    if loss <= max(1, 5 * first_loss):
        return []
    return [
        "The loss is far above where it began: the rate is too high, "
        "so the steps overshoot."
    ]


def vanishing(columns: list[Column], sizes: list[float | None]) -> list[str]:
    pairs = zip(columns, sizes, strict=True)
    layers = [(column, size) for column, size in pairs if size is not None]
    if len(layers) < 3:
        return []
    (first, small), (last, large) = layers[0], layers[-1]
    # No gradient at all is the work of dead neurons.
    if not small or large < VANISHING * small:
        return []
    activations = {unit.call.activation for unit in first.units if unit.call}
    limit = ", and a sigmoid's is at most 0.25" if activations == {"sigmoid"} else ""
    return [
        f"The gradient vanishes: it is {_size(large)} in {last.title}, but only "
        f"{_size(small)} in {first.title}. Each layer on the way back multiplies it "
        f"by weights and by a slope{limit}."
    ]


def _size(size: float) -> str:
    """As on its bar."""
    digits, exponent = f"{size:.1e}".split("e")
    return f"{digits}e{int(exponent):+}".replace("-", "−")


def stuck_neurons(names: list[str], states: list[str], is_solved: bool) -> list[str]:
    """Once every row is right, a saturated neuron is only sure of its answer."""
    found = []
    for state, meaning in STATES.items():
        if state == "saturated" and is_solved:
            continue
        if stuck := [
            name for name, each in zip(names, states, strict=True) if each == state
        ]:
            found.append(f"{_listed(stuck)} {'are' if stuck[1:] else 'is'} {meaning}.")
    return found


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
