"""One row's backward pass, with what the next step of training does to each weight."""

from contextlib import suppress

from ..nn import MLP
from ..ops import Number, NumericError
from ..optim import Adam
from ..training.trainer import Trainer
from ..viz.graph.description import Graph
from ..viz.graph.writing import Rounded
from ..viz.player.describe import describe
from ..viz.player.layout import Json
from .replay import Replay

EXTRA_DIGITS = 2  # a step is small beside its weight


def features_of(trainer: Trainer) -> list[str]:
    """Another model may well change its row before a neuron sees it."""
    return trainer.examples.X.columns if isinstance(trainer.model, MLP) else []


def backward_pass(run: Replay, row: int, weight_decay: float) -> Json:
    """The player's data. A weight's "update" is a list of remarks, each with an equation."""
    trainer, lr = run.trainer, run.trainer.optimizer.lr
    graph = Graph(trainer.row_loss(*trainer.examples[row]), features=features_of(trainer))
    data, write = describe(graph), graph.text.write
    before = {p: p.data for p in trainer.parameters if p in graph.gradients}

    def descent(w: float, grad: float) -> list[str]:
        rule, slope = "grad", _shown(grad)
        if weight_decay:
            rule, slope = "(grad + L2 · w)", slope + _shown(weight_decay) * _shown(w)
        after = _shown(w - lr * (grad + weight_decay * w))
        return [
            "w",
            f"← w − lr · {rule}",
            f"= {write(_shown(w) - _shown(lr) * slope)}",
            f"= {write(after)}",
        ]

    def adam(w: float, after: float) -> list[str]:
        rescaled = write(_shown(w) - _shown(w - after))
        return ["w", "← w − Adam's rescaled step", f"= {rescaled}", f"= {write(_shown(after))}"]

    alone = "With plain descent on this row alone:"
    updates = {graph.name(p): [[alone, *descent(w, graph.gradients[p])]] for p, w in before.items()}
    with suppress(NumericError), run.one_step_on() as batch:
        among = "this one among them" if row in batch else "not this one"
        real = f"Step {run.step:,} goes by the mean gradient of {len(batch)} rows, {among}:"
        for p, w in before.items():
            equation = (
                adam(w, p.data) if isinstance(trainer.optimizer, Adam) else descent(w, p.grad)
            )
            updates[graph.name(p)].append([real, *equation])
    for scene in data["scenes"]:
        for node in scene["nodes"]:
            node["update"] = updates.get(node["name"])
    return data


def _shown(number: float) -> Number:
    return Rounded(number, EXTRA_DIGITS)
