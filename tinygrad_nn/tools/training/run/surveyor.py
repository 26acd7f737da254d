"""Decide which passes of a training to survey, and compare each graph with the last.

A survey costs as much as a few passes. So they get further apart as training goes on,
unless the gradients show that something has changed.
"""

from collections.abc import Sequence
from typing import Any

from tinygrad_nn.tools.training.run.node_reader import recorded_source
from tinygrad_nn.tools.training.run.pass_graph import PassGraph
from tinygrad_nn.tools.training.run.survey import Survey, survey_of
from tinygrad_nn.tools.training.run.training_record import TrainingRecord
from tinygrad_nn.tools.training.run.weights import Weight

SPACING = 4  # each survey comes after so many times as many passes as the last
MOST_SURVEYS = 40  # the first ones are kept, and the latest
PASSES_IN_A_ROW = 64  # that are surveyed while each has new weights


class Surveyor:
    def __init__(self, training: TrainingRecord) -> None:
        self.training = training
        self.passes = 0  # of this training
        self._next_survey = 0
        self._trained: list[int] = []  # the places of the weights that have been set
        self._idle_passes = 0  # in a row
        self._patience = 1  # so many of those call for a survey
        self._most_zeros = 0  # among the gradients

        # From the last survey. Nodes are kept, so that no later ones get their ids.
        self._other_leaves: dict[int, Any] = {}
        self._sought_leaves: dict[int, Any] = {}
        self._users_of_weights: dict[int, Any] = {}
        self._numbers: dict[Weight, float] = {}

    # When

    def is_due(self, carried: Sequence[float], gradients: Sequence[float]) -> bool:
        """Count a pass, and say whether to survey it."""
        self.passes += 1
        is_due = self.passes > self._next_survey
        if is_due:
            self._next_survey = SPACING * (self.passes - 1) or 1
        if self.passes % 4 == 1 and self._has_more_zeros(gradients):
            return True
        return self._has_been_idle(carried, gradients) or is_due

    def survey_next_pass(self) -> None:
        self._next_survey = self.passes

    def _has_more_zeros(self, gradients: Sequence[float]) -> bool:
        zeros = gradients.count(0.0)
        if zeros <= self._most_zeros + len(gradients) / 8:
            return False
        self._most_zeros = zeros
        return True

    def _has_been_idle(
        self, carried: Sequence[float], gradients: Sequence[float]
    ) -> bool:
        """A pass is idle if it reaches no trained weight, as another model's does."""
        for i in self._trained or range(len(gradients)):
            if gradients[i] != carried[i]:
                self._idle_passes = 0
                return False
        self._idle_passes += 1
        if self._idle_passes < self._patience:
            return False
        self._idle_passes = 0
        if not self.training.is_rebuilt or self.passes > PASSES_IN_A_ROW:
            self._patience = min(2 * self._patience, 64 + self.passes // 64)
        return True

    # What

    def has_new_lasting_leaves(self, graph: PassGraph) -> bool:
        """Say whether leaves that are not watched have lasted since the last survey."""
        lasting = self._other_leaves.keys() & graph.index_by_id.keys()
        are_new = not lasting <= self._sought_leaves.keys()
        self._sought_leaves = {key: self._other_leaves[key] for key in lasting}
        return are_new

    def survey(self, graph: PassGraph, pass_number: int) -> None:
        """Add a survey of this graph to the training's record."""
        training = self.training
        weight_at = training.weights_in(graph)
        survey = survey_of(graph, weight_at, pass_number)
        self._note_stale(survey, graph, weight_at)
        training.surveys[MOST_SURVEYS - 1 :] = [survey]

        written = training.written()
        self._trained = [i for i, x in enumerate(training.weights) if x in written]
        self._numbers = {x: graph.numbers[node] for node, x in weight_at.items()}
        self._other_leaves = {}
        self._users_of_weights = {}
        for node, inputs in enumerate(graph.inputs):
            original = graph.nodes[node]
            if not inputs and node not in weight_at:
                self._other_leaves[id(original)] = original
            elif not weight_at.keys().isdisjoint(inputs):
                self._users_of_weights[id(original)] = original

    def _note_stale(
        self, survey: Survey, graph: PassGraph, weight_at: dict[int, Weight]
    ) -> None:
        for key in self._users_of_weights.keys() & graph.index_by_id.keys():
            node = graph.index_by_id[key]
            for input in graph.inputs[node]:
                weight = weight_at.get(input)
                number = graph.numbers[input]
                if weight is not None and self._numbers.get(weight, number) != number:
                    survey.stale[weight] = recorded_source(graph.nodes[node])
