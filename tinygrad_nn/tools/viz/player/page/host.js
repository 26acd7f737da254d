// What the page takes from the browser or the notebook around it. frame.js is the notebook's end.

const isEmbedded = window !== window.top;

/** @param {"theme" | "leave" | "run"} message */
function tellNotebook(message) {
  if (isEmbedded) window.parent.postMessage(message, "*");
}

function followTheme() {
  const { classList } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  classList.toggle("dark", prefersDark.matches);
  prefersDark.onchange = () => classList.toggle("dark", prefersDark.matches);
  addEventListener("message", ({ data }) => {
    if (typeof data?.dark === "boolean") classList.toggle("dark", data.dark);
  });
  find("#theme").addEventListener("click", () => classList.toggle("dark"));
  tellNotebook("theme");
}
