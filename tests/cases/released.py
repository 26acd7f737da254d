"""What earlier releases stored in tests/models, and the rows they were tried on."""

import json
import pickle

from helpers import ROOT

MODELS = ROOT / "tests" / "models"
X, Y = [[0, 1], [1, 0], [0.5, -1]], [0.2, -0.1, 0.3]


def unpickled(name):
    return pickle.loads((MODELS / f"{name}.pickle").read_bytes())


def expected_of(release):
    return json.loads((MODELS / f"{release}-expected.json").read_text())
