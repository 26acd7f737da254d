import os
import shutil

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
os.environ["MPLBACKEND"] = "Agg"


def lacking(what):
    """Skip on a user's machine. CI installs everything, so there a skip would hide a fault."""
    if os.environ.get("TINYGRAD_NN_NO_SKIPS"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


@pytest.fixture(scope="session")
def torch():
    try:
        import torch
    except ImportError:
        lacking("PyTorch")
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    return torch


@pytest.fixture(params=["bundled", "system"])
def either_graphviz(request, monkeypatch):
    if request.param == "bundled":
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("dot"):
        lacking("Graphviz's dot")
