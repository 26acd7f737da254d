// Files that are dropped anywhere on the page. A sheet covers the editor and the frames meanwhile.

import { find } from "./dom.js";

/** @param {(files: File[]) => void} take */
export function acceptDrops(take) {
  const sheet = find("#drop");
  addEventListener("dragenter", ({ dataTransfer }) => {
    if (dataTransfer?.types.includes("Files")) sheet.hidden = false;
  });
  addEventListener("message", ({ data }) => data === "dragging" && (sheet.hidden = false));
  sheet.ondragleave = sheet.onpointerdown = () => (sheet.hidden = true);
  sheet.ondragover = (event) => event.preventDefault();
  sheet.ondrop = (event) => {
    event.preventDefault();
    sheet.hidden = true;
    take([...(event.dataTransfer?.files ?? [])]);
  };
}
