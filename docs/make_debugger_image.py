"""Draw the manual's picture of JupyterLab's debugger. It needs Chromium."""

import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

root = Path(__file__).resolve().parent.parent
sys.path.append(str(root / "tests"))
from cases.debugged import CELLS, INTO_THE_SECOND_TURN  # noqa: E402
from jupyter_lab import debug, started_jupyterlab  # noqa: E402

# Leave the package's own frames, which would show its folder, out of the call stack.
JUST_MY_CODE = "c.Kernel.debug_just_my_code = True"
libraries = [str(root / "tinygrad_nn"), *sysconfig.get_paths().values()]
os.environ["LIBRARY_ROOTS"] = os.pathsep.join(libraries)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


expect.set_options(timeout=30_000)
with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
    profile = Path(folder, "profile_default")
    profile.mkdir()
    (profile / "ipython_kernel_config.py").write_text(JUST_MY_CODE)
    os.environ["IPYTHONDIR"] = folder
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    with started_jupyterlab(browser, Path(folder)) as open_notebook:
        page = open_notebook(CELLS, run=False, beforehand=False)
        page.set_viewport_size({"width": 1300, "height": 480})
        page.evaluate("jupyterapp.shell.collapseLeft()")
        debug(page, INTO_THE_SECOND_TURN)

        edge = page.locator("#jp-right-stack").bounding_box()["x"] - 1
        drag(page, (edge, 300), (680, 300))
        for unused in "Breakpoints", "Kernel Sources":
            page.locator("#jp-debugger-sidebar").get_by_text(unused).click()
        edge = page.locator(".jp-DebuggerVariables").bounding_box()
        bottom = edge["y"] + edge["height"] + 1
        drag(page, (900, bottom), (900, 235))
        page.get_by_title("Table View").click()
        page.mouse.move(300, 440)
        page.wait_for_timeout(1500)
        page.screenshot(path=root / "docs" / "images" / "debugger.png")
