"""Run the tutorial notebook, and save it with its outputs. It needs Chromium.

Pictures and players are saved as PNG, which GitHub and a notebook that is not yet
trusted show.
"""

import base64
import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

path = Path(__file__).resolve().parent.parent / "demos" / "tutorial.ipynb"
notebook = nbformat.read(path, as_version=4)
NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute()
notebook.metadata.language_info = {"name": "python"}
outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for output in (output for output in outputs if "data" in output):
        page = browser.new_page(
            viewport={"width": 1100, "height": 800}, reduced_motion="reduce"
        )
        if "text/html" in output.data:
            page.set_content(output.data["text/html"])
            page.add_style_tag(content="iframe { max-height: 480px }")
            page.frame_locator("iframe").locator("#to-backward").click()
            page.keyboard.press("ArrowRight")
        else:
            page.set_content(output.data["image/svg+xml"])
        picture = page.locator("iframe, svg").screenshot()
        output.data = {"image/png": base64.b64encode(picture).decode()}
nbformat.write(notebook, path)
