// Added to each page that the site shows in a frame, so that the site can steer it.

const PACE = "800"; // the player's Fast

/** @param {string} label */
function press(label) {
  const buttons = [...document.querySelectorAll("#train, #play")];
  const shown = buttons.find((button) => !button.closest("[hidden]"));
  if (shown?.textContent === label) checked(shown, HTMLElement).click();
}

/** Forwards and backwards, again and again, until the user takes over. */
function playInALoop() {
  findSelect("#speed").value = PACE;
  act("to-backward");
  press("Play");
  const timer = window.setInterval(() => press("Play"), 4000);
  const stop = () => window.clearInterval(timer);
  for (const event of ["pointerdown", "keydown", "message"]) addEventListener(event, stop);
}

addEventListener("message", ({ source, data }) => {
  if (source !== window.parent) return;
  if (data === "pause") press("Pause");
  if (data === "play") press("Play");
  if (data === "loop") playInALoop();
});
addEventListener("dragenter", ({ dataTransfer }) => {
  if (dataTransfer?.types.includes("Files")) window.parent.postMessage("dragging", "*");
});
find("#theme").hidden = true; // the site has one for all its frames
