// Added to each page that the site shows in a frame, so that the site can steer it.

const FAST = "800"; // one of the player's speeds
const FIRST_LOOK_MS = 900; // at the start of a pass, before it moves
const LAST_LOOK_MS = 4000;
/** @type {number | undefined} */
let nextPlay;

/** @param {string} label */
function press(label) {
  const buttons = [...document.querySelectorAll("#train, #play")];
  const shown = buttons.find((button) => !button.closest("[hidden]"));
  if (shown?.textContent === label) checked(shown, HTMLElement).click();
}

function playInALoop() {
  findSelect("#speed").value = FAST;
  // The network and its equations matter more here than the key.
  if (window.innerWidth > 820)
    find("#player").style.cssText = "--panel-width: 250px; --step: 156px";
  player?.resized();
  ["fit", "to-backward", "next", "into"].forEach(act);
  press("Play");
  nextPlay = window.setInterval(() => press("Play"), LAST_LOOK_MS);
}

function leaveItToTheUser() {
  clearTimeout(nextPlay);
}

addEventListener("message", ({ source, data }) => {
  if (source !== window.parent) return;
  // A page with a marked step opens at it, and should stay there.
  if (data === "play" && find("#mark").hidden)
    nextPlay = setTimeout(() => press("Play"), FIRST_LOOK_MS);
  if (data.row === null) leavePass();
  if (typeof data.row === "number") openRow(data.row);
  if (data === "loop") playInALoop();
  if (data !== "pause") return;
  leaveItToTheUser();
  press("Pause");
});
addEventListener("pointerdown", leaveItToTheUser);
addEventListener("keydown", leaveItToTheUser);
addEventListener("dragenter", ({ dataTransfer }) => {
  if (dataTransfer?.types.includes("Files")) window.parent.postMessage("dragging", "*");
});
addEventListener("pass", (event) => {
  event.preventDefault(); // the site runs the script again, so the page need not say how to
  if (event instanceof window.CustomEvent) window.parent.postMessage({ pass: event.detail }, "*");
});
find("#theme").hidden = true; // the site has one for all its frames
