"""Train and read our own MLP with our own losses in straight-line Python.

Nothing has to be guessed about that code, since it is ours. Any number that is not
finite sends the work back to the engine, so an error is the engine's own.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, repeat

from tinygrad_nn import losses, nn
from tinygrad_nn.arguments import as_row
from tinygrad_nn.engine import Value
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.live.playground import straight_line
from tinygrad_nn.tools.live.playground.probe import Probe, Reading
from tinygrad_nn.tools.recording.user_code import holds_a_function
from tinygrad_nn.tools.training.row_graph import record
from tinygrad_nn.tools.training.trainer import CLASSIFYING, Trainer

# This is rows times parameters. Replay looks at the clock only in between.
WORK_AT_ONCE = 40_000
_OUR_LOSSES = (*CLASSIFYING, losses.squared_error, losses.half_squared_error)


def probe_for(trainer: Trainer) -> Probe:
    is_ours = trainer.loss in _OUR_LOSSES and _wiring(trainer.model) is not None
    return CompiledProbe(trainer) if is_ours else Probe(trainer)


def _wiring(model: nn.Module) -> list[object] | None:
    """All that decides the graph of an MLP.

    It is None if any of the user's code would run in it.
    """

    def is_plain(module: object, kind: type) -> bool:
        return type(module) is kind and not holds_a_function(module)

    if not (isinstance(model, nn.MLP) and is_plain(model, nn.MLP)):
        return None
    wiring: list[object] = []
    for layer in model.layers:
        if not (
            is_plain(layer, nn.Layer)
            and all(is_plain(n, nn.Neuron) for n in layer.neurons)
        ):
            return None
        for neuron in layer.neurons:
            others = (
                [*neuron.w_alt, neuron.b_alt] if neuron.activation == "maxout" else []
            )
            weights = [*neuron.w, neuron.b, *others]
            if set(map(type, weights)) != {Value} or any(w.op for w in weights):
                return None
            wiring.append((layer, neuron.activation, weights))
    return wiring


class CompiledProbe(Probe):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__(trainer)
        self._wiring, self._parameters = _wiring(trainer.model), trainer.parameters
        self._readers: dict[object, straight_line.Compiled] = {}
        examples, width = trainer.examples, trainer.examples.X.width

        def outputs_and_loss(row: list[Number]) -> list[Number]:
            output = trainer.model(row[:width])
            return [*as_row(output), trainer.loss(output, row[width:])]

        def share_of_batch(row: list[Number]) -> Number:
            return outputs_and_loss(row[:-1])[-1] / row[-1]

        row = examples.X[0] + examples.y[0]
        self._outputs = record(trainer.model, examples.X[0], self._parameters)
        self._outputs_and_loss = record(outputs_and_loss, row, self._parameters)
        share = record(share_of_batch, [*row, 1.0], self._parameters)
        self._gradient = straight_line.gradient(share, self._parameters)

    def is_current(self) -> bool:
        return _wiring(self.trainer.model) == self._wiring

    def train(self, batches: Sequence[Sequence[int]]) -> int:
        """Take several steps at once.

        Moving numbers in and out of Values takes as long as a step.
        """
        optimizer, examples = self.trainer.optimizer, self.trainer.examples
        batches = batches[
            : math.ceil(WORK_AT_ONCE / len(batches[0]) / len(self._parameters))
        ]
        weights: Sequence[float] = [p.data for p in self._parameters]
        state: Iterable[Sequence[float]] = optimizer.state
        try:
            for step, batch in enumerate(batches, optimizer.steps + 1):
                rows = [[*examples.X[i], *examples.y[i], len(batch)] for i in batch]
                grads = self._gradient(weights, rows)
                settings = optimizer.settings(optimizer.lr, step)
                results = map(optimizer.update, weights, grads, state, repeat(settings))
                weights, *columns = zip(*results, strict=True)
                state = zip(*columns, strict=True)
            straight_line.finite([*chain(weights, *columns)])
        except (ArithmeticError, ValueError):
            return super().train(batches)
        optimizer.commit(weights, list(state), step)
        for parameter, grad in zip(self._parameters, grads, strict=True):
            parameter.grad = grad
        return len(batches)

    def read(
        self,
        rows: Sequence[list[float]],
        targets: Sequence[Number],
        nodes: Sequence[Value],
    ) -> list[Reading]:
        recording = self._outputs_and_loss if targets else self._outputs
        if (key := (bool(targets), *nodes)) not in self._readers:
            wanted = [
                *recording.outputs,
                *(recording.nodes[self.places[x]] for x in nodes),
            ]
            self._readers[key] = straight_line.reader(
                recording, self._parameters, wanted
            )
        whole = (
            [x + as_row(t) for x, t in zip(rows, targets, strict=True)]
            if targets
            else rows
        )
        with suppress(ArithmeticError, ValueError):
            found = self._readers[key]([p.data for p in self._parameters], whole)
            count, first_node = len(self._outputs.outputs), len(recording.outputs)
            return [
                Reading(x[:count], x[count] if targets else 0.0, x[first_node:])
                for x in found
            ]
        return super().read(rows, targets, nodes)
