"""Find the lines of a program that set its weights, by listening for a moment."""

import sys
from typing import Any

from tinygrad_nn.tools.formatting import source_line
from tinygrad_nn.tools.recording.user_code import users_frame
from tinygrad_nn.tools.training.run.loss_history import LossHistory
from tinygrad_nn.tools.training.run.training_record import TrainingRecord


class UpdateListener:
    """Fills in a history's update_lines, from now until the next forward pass begins.

    For that long, the engine's class has a __setattr__ of ours.
    """

    def __init__(self, training: TrainingRecord, history: LossHistory) -> None:
        self._cls: Any = training.reader.cls
        attribute = training.reader.number_attribute
        pairs = zip(training.nodes, training.weights, strict=True)
        weights = {id(node): weight for node, weight in pairs}
        lines: dict[tuple[str, int], str] = {}

        def set_attribute(node: object, name: str, content: object) -> None:
            weight = weights.get(id(node))
            frame = users_frame(sys._getframe(1))
            if weight is None:  # so it is a new node
                self.stop()
            elif name == attribute and frame is not None:
                place = frame.f_code.co_filename, frame.f_lineno
                if place not in lines:
                    lines[place] = source_line(*place)
                history.update_lines.setdefault(weight, lines[place])
            object.__setattr__(node, name, content)

        self._set_attribute = set_attribute
        has_its_own = any("__setattr__" in vars(x) for x in self._cls.__mro__[:-1])
        if attribute and not has_its_own:
            type.__setattr__(self._cls, "__setattr__", set_attribute)

    def stop(self) -> None:
        """Leave the class as it was."""
        if vars(self._cls).get("__setattr__") is self._set_attribute:
            del self._cls.__setattr__
