"""debug_backward() in JupyterLab's own debugger, in a browser."""

from cases.debugged import CELLS, INTO_THE_SECOND_TURN
from jupyter_lab import debug
from playwright.sync_api import expect


def test_stepping_back_into_a_turn_of_a_loop(jupyterlab):
    page = jupyterlab(CELLS, run=False, beforehand=False)
    debug(page, INTO_THE_SECOND_TURN)
    pane = page.locator(".jp-DebuggerVariables-body").first
    expect(pane).to_contain_text("-0.5")
    pane.get_by_text("z", exact=True).click()
    expect(pane).to_contain_text("grad0.03988")
