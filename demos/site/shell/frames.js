// The package's pages, each in a frame, and the theme that they share with the site.

import { contents, element } from "./dom.js";
import { settings } from "./store.js";

const isDark = () => document.documentElement.classList.contains("dark");

/**
 * @param {ParentNode} within
 * @param {"play" | "loop" | "pause" | { row: number | null } | { dark: boolean }} message
 */
export function tellFrames(within, message) {
  for (const frame of within.querySelectorAll("iframe")) {
    frame.contentWindow?.postMessage(message, "*");
  }
}

/**
 * A new frame each time, since a change to an old one would enter the browser's history.
 * @param {HTMLElement} holder
 * @param {string} page
 * @param {{ title: string, then?: "play" | "loop", isLearners?: boolean }} options
 */
export function showPage(holder, page, { title, then, isLearners }) {
  const frame = element("iframe", { title, srcdoc: `${page}<script>${contents.guest}</script>` });
  if (isLearners) frame.sandbox.add("allow-scripts"); // the script may have changed what it gives
  const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches && then === "loop";
  frame.onload = () => then && !isStill && !holder.closest("[inert]") && tellFrames(holder, then);
  holder.replaceChildren(frame);
  return frame;
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  tellFrames(document, { dark });
}

/** @param {HTMLElement} button Its choice wins over the browser's. */
export function followTheme(button) {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => {
    const theme = settings.get("theme");
    setTheme(theme ? theme === "dark" : prefersDark.matches);
  };
  prefersDark.onchange = follow;
  follow();
  button.onclick = () => {
    settings.set("theme", isDark() ? "light" : "dark");
    follow();
  };
  addEventListener("message", ({ data }) => data === "theme" && setTheme(isDark()));
}
