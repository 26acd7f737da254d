"""tinygrad-nn --check-engine: check many files.

The marks are given as a table, CSV or JSON.
"""

import csv
import io
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tinygrad_nn.saving.files import write_file
from tinygrad_nn.tools.formatting import counted, printable, shorten
from tinygrad_nn.tools.own_engine.check.findings import EngineReport
from tinygrad_nn.tools.own_engine.check.required_ops import required_forms
from tinygrad_nn.tools.own_engine.check.submission import check_file
from tinygrad_nn.tools.progress import is_watched
from tinygrad_nn.tools.recording.code_cells import ENDINGS

_FORMULA_START = re.compile(r'(^|[;\t\n])(?=[ "]*[-=+@＝＋－＠])')
_NOT_HANDED_IN = ("__pycache__", "__MACOSX", "site-packages", "node_modules")


def mark(names: Sequence[str], require: Sequence[str], output: str | None) -> bool:
    """Give whether every file passed."""
    write = _WRITERS.get(Path(output or "").suffix.lower())
    if output is not None and not write:
        raise ValueError(
            f"cannot write {output}: with --check-engine it must end in .csv or .json"
        )
    if output is not None and not Path(output).expanduser().parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no such folder")
    if any(map(os.path.exists, set(require) - {"/"})) and len(require) > 1:
        raise ValueError(
            '--require got names of files: put * and ** in quotes, as in "*"'
        )
    required = required_forms(require)
    found = list(
        dict.fromkeys(
            path for name in names for path in _files(Path(name).expanduser())
        )
    )
    files = [path for path in found if path.suffix.lower() in ENDINGS]
    if not files:
        raise ValueError(f"found no .py or .ipynb file in {', '.join(names)}")

    with ThreadPoolExecutor(_usable_cores()) as pool:
        checks = pool.map(lambda path: check_file(path, required), files)
        reports = list(
            tqdm(checks, "checking", len(files), False, disable=not is_watched())
        )
    print(reports[0] if len(found) == 1 else _table(reports))
    if others := [printable(path) for path in found if path not in files]:
        print(f"Left out, as no script or notebook: {shorten(', '.join(others), 400)}")
    if output is not None and write:
        write_file(output, write(reports))
        print(f"Wrote {output}")
    elif len(found) > 1:
        print("For each file's feedback, add -o marks.csv, or check that file alone.")
    return all(reports)


def _usable_cores() -> int | None:
    """In a container, that may be far fewer than the computer has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count()


def _files(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise ValueError(f"cannot read {path}: there is no such file or folder")
    if path.is_file():
        yield path
    for folder, folders, files in os.walk(path):
        inside = (x for x in folders if x[0] != "." and x not in _NOT_HANDED_IN)
        folders[:] = sorted(
            x for x in inside if not Path(folder, x, "pyvenv.cfg").exists()
        )
        yield from (Path(folder, x) for x in sorted(files) if x[0] != ".")


def _summary(report: EngineReport) -> str:
    each = (str(x.got) if x.kind == "file" else x.title for x in report.findings)
    return "; ".join(each) or ("" if report else report.reason)


def _table(reports: list[EngineReport]) -> str:
    rows = [(printable(x.file), x.verdict, shorten(_summary(x), 110)) for x in reports]
    width = min(60, max(len(file) for file, _, _ in rows))
    lines = [
        f"{a:{width}}  {b:7}  {c}".rstrip()
        for a, b, c in [("file", "verdict", "why"), *rows]
    ]
    counts = Counter(report.verdict for report in reports)
    totals = ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in ("pass", "fail", "unsure")
    )
    return "\n".join([*lines, "", f"{counted(len(reports), 'file')}: {totals}"])


def _feedback(report: EngineReport) -> str:
    """It goes to the student, who has no use for the teacher's folders."""
    return str(replace(report, file=os.path.basename(report.file)))


def _as_csv(reports: list[EngineReport]) -> bytes:
    table = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["file", "verdict", "mistakes", "why", "feedback"])
    for x in reports:
        texts = [*map(_as_text, (printable(x.file), _summary(x), _feedback(x)))]
        table.writerow([texts[0], x.verdict, len(x.findings), *texts[1:]])
    # Without the byte order mark, Excel garbles accents.
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """Put a ' wherever a spreadsheet could begin a formula, as in "= in place of +=".

    If it is opened with ; as the separator, a cell begins after each of those, and on
    each new line too.
    """
    return _FORMULA_START.sub(r"\1'", cell)


def _as_json(reports: list[EngineReport]) -> bytes:
    rows: list[Any] = [
        asdict(report) | {"feedback": _feedback(report)} for report in reports
    ]
    for finding in (finding for row in rows for finding in row["findings"]):
        if isinstance(finding["got"], float) and not math.isfinite(finding["got"]):
            finding["got"] = str(finding["got"])  # JSON has no such number
    return json.dumps(rows, indent=1).encode()


_WRITERS = {".csv": _as_csv, ".json": _as_json}
