"""twice: a cross-entropy is given probabilities. run/squashing.py sees that."""

from tinygrad_nn.tools.training.findings.evidence import Evidence
from tinygrad_nn.tools.training.findings.finding import TrainingFinding


def twice(evidence: Evidence) -> TrainingFinding | None:
    """Find a softmax or a sigmoid that gets probabilities in pass after pass."""
    surveys = [x for x in evidence.surveys if x.squashed_twice is not None]
    if not surveys or len(surveys) < 0.75 * len(evidence.surveys):
        return None
    return TrainingFinding(
        "twice",
        [],
        surveys[0].squashed_twice or "",
        surveys[0].pass_number,
        "The probabilities from a softmax or a sigmoid go into another one, or into a "
        "cross-entropy, which applies its own.",
        "The result can then never come near 0 or 1, and the loss stays high. Leave "
        "the first one out, and give the loss the logits.",
    )
