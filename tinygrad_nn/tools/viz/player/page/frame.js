// Runs in the notebook's own page. A frame keeps the player's keys from the notebook: this hands
// two of them back, and passes the theme in. Every output holds a copy, and one serves them all.

if (!("tinygradHost" in globalThis)) {
  Object.assign(globalThis, { tinygradHost: true });
  const frames = () =>
    [...document.querySelectorAll("iframe")].filter((frame) => frame.matches(".tinygrad-nn"));

  const sendTheme = () => {
    const light = document.body.dataset.jpThemeLight;
    if (!light) return;
    for (const frame of frames())
      frame.contentWindow?.postMessage({ dark: light === "false" }, "*");
  };
  new MutationObserver(sendTheme).observe(document.body, {
    attributeFilter: ["data-jp-theme-light"],
  });

  addEventListener("message", ({ source, data }) => {
    const frame = frames().find((frame) => frame.contentWindow === source);
    if (frame && data === "theme") sendTheme();
    if (!frame || !["leave", "run"].includes(data)) return;
    frame.blur();
    const cell = frame.closest(".jp-Cell");
    if (!(cell instanceof HTMLElement)) return;
    cell.focus({ preventScroll: true });
    const enter = { key: "Enter", code: "Enter", keyCode: 13, shiftKey: true, bubbles: true };
    if (data === "run") cell.dispatchEvent(new KeyboardEvent("keydown", enter));
  });
  sendTheme();
}
