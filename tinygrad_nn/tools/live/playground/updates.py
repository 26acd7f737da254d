"""One row's backward pass, with what the next step of training does to each weight."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from tinygrad_nn import ops
from tinygrad_nn.nn import MLP
from tinygrad_nn.ops import Number, NumericError
from tinygrad_nn.optim import Adam
from tinygrad_nn.tools.formatting import counted
from tinygrad_nn.tools.live.playground.replay import Replay
from tinygrad_nn.tools.live.playground.settings import Tuning
from tinygrad_nn.tools.training.trainer import Trainer
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.graph.writing import Constant, Rounded
from tinygrad_nn.tools.viz.player.describe import describe
from tinygrad_nn.tools.viz.player.layout import Json

EXTRA_DIGITS = 2  # a step is small beside its weight


def features_of(trainer: Trainer) -> list[str]:
    """Another model may well change its row before a neuron sees it."""
    return trainer.examples.X.columns if isinstance(trainer.model, MLP) else []


def backward_pass(replay: Replay, step: int, row: int) -> Json:
    """The player's data, within replay.at(step).

    An "update" is remarks, each with an equation.
    """
    trainer = replay.trainer
    graph = Graph(
        trainer.row_loss(*trainer.examples[row]), features=features_of(trainer)
    )
    data, rules = describe(graph), UpdateRules(replay.tuning_at(step), graph.text.write)
    nodes = [node for scene in data["scenes"] for node in scene["nodes"]]
    names = {node["name"] for node in nodes}
    before = {
        p: p.data
        for p in trainer.parameters
        if p in graph.gradients and graph.name(p) in names
    }
    means_before = dict(zip(trainer.parameters, trainer.optimizer.state, strict=True))

    alone = "If plain descent went by this row alone:"
    updates = {
        graph.name(p): [[alone, *rules.sgd(w, graph.gradients[p])]]
        for p, w in before.items()
    }
    with suppress(NumericError):
        batch, optimizer = replay.take_steps(1), trainer.optimizer
        means = dict(zip(trainer.parameters, optimizer.state, strict=True))
        among = "this one among them" if row in batch else "this one not among them"
        real = (
            f"Step {step + 1:,} goes by the mean gradient of "
            f"{counted(len(batch), 'row')}, {among}:"
        )
        for p, w in before.items():
            if isinstance(optimizer, Adam):
                old = means_before[p] if optimizer.steps > 1 else (0.0, 0.0)
                lines = [
                    [real, *rules.gradient(w, p.grad)],
                    *rules.adam(optimizer, p.grad, (w, *old), (p.data, *means[p])),
                ]
            else:
                lines = [[real, *rules.sgd(w, p.grad)]]
            updates[graph.name(p)] += lines
    for node in nodes:
        node["update"] = updates.get(node["name"])
    return data


class UpdateRules:
    """The optimisers' rules as in a textbook, each with its numbers and its result."""

    def __init__(self, tuning: Tuning, write: Callable[[Number], str]) -> None:
        self._lr, self._l2, self._write = tuning.lr, tuning.l2, write

    def _equation(
        self, name: str, rule: str, numbers: Number, result: float
    ) -> list[str]:
        sides = f"= {self._write(numbers)}", f"= {self._write(_shown(result))}"
        # A line may end at a hyphen.
        unbreakable = (side.replace("e-", "e−") for side in sides)
        return [name, rule, *dict.fromkeys(unbreakable)]

    def _slope(self, w: float, grad: float) -> Number:
        return (
            _shown(grad) + Constant(self._l2) * _shown(w) if self._l2 else _shown(grad)
        )

    def sgd(self, w: float, grad: float) -> list[str]:
        rule = "← w − lr · (grad + L2 · w)" if self._l2 else "← w − lr · grad"
        numbers = _shown(w) - Constant(self._lr) * self._slope(w, grad)
        return self._equation("w", rule, numbers, w - self._lr * (grad + self._l2 * w))

    def gradient(self, w: float, grad: float) -> list[str]:
        rule = "= grad + L2 · w" if self._l2 else "= grad"
        return self._equation("g", rule, self._slope(w, grad), grad + self._l2 * w)

    def adam(
        self, adam: Adam, grad: float, before: Sequence[float], after: Sequence[float]
    ) -> list[list[str]]:
        """`before` and `after` are the weight, m and v, as the optimiser had them."""
        (w, m, v), (new_w, new_m, new_v) = map(_shown, before), after
        g, t = _shown(grad + self._l2 * before[0]), adam.steps
        beta1, beta2 = map(Constant, adam.betas)
        m_hat, v_hat = new_m / (1 - beta1.number**t), new_v / (1 - beta2.number**t)
        move = Constant(self._lr) * _shown(m_hat) / (ops.sqrt(_shown(v_hat)) + adam.eps)
        equations = [
            ("m", "← β₁ · m + (1 − β₁) · g", beta1 * m + (1 - beta1) * g, new_m),
            ("v", "← β₂ · v + (1 − β₂) · g^2", beta2 * v + (1 - beta2) * g**2, new_v),
            ("m̂", "= m/(1 − β₁^t)", _shown(new_m) / (1 - beta1**t), m_hat),
            ("v̂", "= v/(1 − β₂^t)", _shown(new_v) / (1 - beta2**t), v_hat),
            ("w", "← w − lr · m̂/(sqrt(v̂) + ε)", w - move, new_w),
        ]
        remarks = [
            "Adam keeps running means of g and of its square:",
            "",
            "Both began at 0, "
            f"so at Adam's step t = {t:,} they are corrected for that bias:",
            "",
            "The weight moves by the mean over the size:",
        ]
        pairs = zip(remarks, equations, strict=True)
        return [[remark, *self._equation(*equation)] for remark, equation in pairs]


def _shown(number: float) -> Number:
    return Rounded(number, EXTRA_DIGITS)
