"""How often the first finding names a planted mistake, and a healthy run gets none.

    python demos/benchmarks/findings.py [FOLDER ...]

Each folder has training scripts, and a labels.json that gives each one's kind of
mistake, or null. By default they are the folders in training_scripts/.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SCRIPTS = Path(__file__).parent / "training_scripts"


def kinds_found(script: Path) -> list[str]:
    """Run the command on a script, and give the kinds of its findings."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "run.json"
        command = [sys.executable, "-m", "tinygrad_nn", script, "-o", report]
        done = subprocess.run(command, capture_output=True, text=True)
        if not report.exists():
            return [f"no report: {done.stderr.strip().splitlines()[-1]}"]
        findings = json.loads(report.read_text("utf-8"))["findings"]
    return [finding["kind"] for finding in findings]


def main(folders: list[Path]) -> None:
    planted: dict[Path, str | None] = {}
    for folder in folders:
        labels = json.loads((folder / "labels.json").read_text("utf-8"))
        planted |= {folder / name: label["kind"] for name, label in labels.items()}
    with ThreadPoolExecutor(2) as pool:
        found = dict(zip(planted, pool.map(kinds_found, planted), strict=True))

    named = []
    left_alone = []
    for script, kind in planted.items():
        is_right = found[script][:1] == ([kind] if kind else [])
        (named if kind else left_alone).append(is_right)
        if not is_right:
            print(f"{script.name}: planted {kind}, found {found[script]}")
    print(f"The first finding names the mistake in {sum(named)} of {len(named)}.")
    print(f"{sum(left_alone)} of {len(left_alone)} healthy scripts get no finding.")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sorted(SCRIPTS.iterdir()))
