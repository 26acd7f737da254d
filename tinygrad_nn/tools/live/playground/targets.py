"""Read a model's outputs and a row's target as one number each: a class or a height."""

from tinygrad_nn import losses, ops
from tinygrad_nn.arguments import as_row
from tinygrad_nn.ops import Number
from tinygrad_nn.tools.training.data import Examples
from tinygrad_nn.tools.training.trainer import Loss

MOST_CLASSES = 10  # for a single output; more whole numbers than that are amounts


class Targets:
    def __init__(self, examples: Examples, outputs: int, loss: Loss) -> None:
        table = examples.y
        self._is_one_hot = table.width > 1 and all(
            sum(row) == 1 and set(row) == {0, 1} for row in table
        )
        self._is_logit = loss is losses.binary_cross_entropy
        self.has_output_per_class = outputs > 1 and (
            table.width == 1 or self._is_one_hot
        )
        self._known = known = sorted({self.wanted(row) for row in table})
        numberings = [-1, 1], [*range(len(known))], [*range(1, len(known) + 1)]
        is_numbered = 1 < len(known) <= MOST_CLASSES and known in numberings
        self.are_classes = self.has_output_per_class or (
            table.width == 1 and is_numbered
        )
        self.middle, self.reach = (
            (known[0] + known[-1]) / 2,
            (known[-1] - known[0]) / 2 or 0.5,
        )
        if self.has_output_per_class:
            self.name = "class"
        elif self._is_logit:
            self.name = "probability"
        else:
            self.name = "output" if outputs == 1 else "first output"

    def wanted(self, target: Number) -> float:
        row: list[float] = as_row(target)
        return row.index(1) if self._is_one_hot and 1 in row else row[0]

    def answer(self, outputs: list[float]) -> float:
        if self.has_output_per_class:
            return outputs.index(max(outputs))
        return float(ops.sigmoid(outputs[0])) if self._is_logit else outputs[0]

    def is_right(self, outputs: list[float], target: Number) -> bool:
        """A single output counts as the class that is nearest to it."""
        answer = self.answer(outputs)
        if not self.has_output_per_class:
            answer = min(self._known, key=lambda known: abs(known - answer))
        return answer == self.wanted(target)

    def scaled(self, y: float) -> float:
        """−1 for the lowest target, and 1 for the highest."""
        return max(-9, min(9, (y - self.middle) / self.reach))

    def shade(self, y: float) -> float:
        return y if self.has_output_per_class else round(self.scaled(y), 2)
