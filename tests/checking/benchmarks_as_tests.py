import runpy
from types import SimpleNamespace

from helpers import ROOT


def benchmark(name):
    """A benchmark's cases, so that the tests run a smaller share of the same ones."""
    return SimpleNamespace(
        **runpy.run_path(str(ROOT / "demos" / "benchmarks" / f"{name}.py"))
    )
