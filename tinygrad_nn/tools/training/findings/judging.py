"""Give the findings of a run, with each cause before what follows from it."""

from collections.abc import Callable

from tinygrad_nn.tools.training.findings import (
    graph_faults,
    layer_faults,
    loss_faults,
    update_faults,
)
from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import FindingKind, TrainingFinding
from tinygrad_nn.tools.training.run.arithmetic_error import Crash

Finder = Callable[[Evidence], TrainingFinding | None]

# From causes to effects. With each go the kinds that it leads to, which are left out.
_FINDERS: list[tuple[Finder, set[FindingKind]]] = [
    (update_faults.leftover, {"uphill", "diverging", "dead"}),
    (graph_faults.stale, {"uphill", "diverging", "dead"}),
    (update_faults.uphill, {"diverging", "dead", "vanishing"}),
    (graph_faults.cut, {"dead", "vanishing"}),
    (graph_faults.twice, {"dead", "vanishing"}),
    (layer_faults.identical, {"dead", "vanishing"}),
    (loss_faults.diverging, {"dead", "vanishing"}),
    (update_faults.untrained, set()),
    (layer_faults.vanishing, {"dead"}),
    (layer_faults.dead, set()),
]
_RUNAWAYS = {"leftover", "stale", "uphill", "diverging"}  # which may end in a crash


def is_training(evidence: Evidence) -> bool:
    """Say whether weights were trained: backward() has other uses too."""
    return bool(evidence.updates) and update_faults.follows_gradients(evidence)


def findings_of_training(evidence: Evidence) -> list[TrainingFinding]:
    """Give the findings on one model."""
    if not evidence.updates or (evidence.moved and not is_training(evidence)):
        return []
    findings = []
    effects: set[FindingKind] = set()
    for find, its_effects in _FINDERS:
        finding = find(evidence)
        if finding is not None and finding.kind not in effects:
            findings.append(finding)
            effects |= its_effects
    return findings


def findings_of_run(
    trainings: list[Evidence], crash: Crash | None
) -> list[TrainingFinding]:
    """Give those on each model, but none twice, and any crash last."""
    findings: dict[object, TrainingFinding] = {}
    for evidence in trainings:
        for finding in findings_of_training(evidence):
            findings.setdefault((finding.kind, finding.where), finding)
    has_a_cause = any(finding.kind in _RUNAWAYS for finding in findings.values())
    crashes = [loss_faults.crash(crash, has_a_cause)] if crash else []
    return [*findings.values(), *crashes]
