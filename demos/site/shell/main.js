// Starts the site: its doors, and the buttons that they share.

import { Address } from "./address.js";
import { CheckDoor } from "./check_door.js";
import { CodeDoor } from "./code_door.js";
import { contents, download, find, findAs, notify, reporting } from "./dom.js";
import { acceptDrops } from "./dropping.js";
import { followTheme, showPage } from "./frames.js";
import { LiveDoor } from "./live_door.js";
import { PlaygroundDoor } from "./playground_door.js";
import { PracticeDoor } from "./practice_door.js";
import { started } from "./python.js";

/** A recording from the build, so that it moves before Python is here. @type {Door} */
const home = {
  async open() {
    showPage(find("#home .stage"), contents.welcome, { title: "A backward pass", then: "loop" });
  },
  link: () => null,
  recording: async () => ({ name: "network.html", page: contents.welcome }),
};

followTheme(find("#theme"));
const [code, check] = [new CodeDoor(find("#code")), new CheckDoor(find("#check"))];
const address = new Address({
  home,
  code,
  check,
  formula: new LiveDoor(find("#formula"), "formula"),
  playground: new PlaygroundDoor(find("#playground"), "playground"),
  practice: new PracticeDoor(find("#practice")),
});

acceptDrops(
  reporting((files) => {
    const door = address.door === check ? check : code;
    if (door !== address.door) location.hash = "code";
    return door.bench.desk.take(files);
  }),
);

find("#share").onclick = reporting(async () => {
  const box = findAs(document, "#link input", HTMLInputElement);
  box.value = await address.current();
  find("#link h2").textContent = "Copy this link";
  findAs(document, "#link", HTMLDialogElement).showModal();
  box.select();
  // Only a secure page has a clipboard, and a browser may refuse it. The box is there either way.
  const copied = navigator.clipboard?.writeText(box.value);
  copied?.then(() => (find("#link h2").textContent = "The link is copied")).catch(() => {});
});

find("#save").onclick = reporting(async () => {
  const recording = await address.door.recording?.();
  if (recording) download(recording.name, recording.page);
});

find("#notice button").onclick = () => notify("");

reporting(async () => {
  await started.finally(() => (find("#loading").hidden = true));
  // Only now, or it would download the same files at the same time.
  await navigator.serviceWorker?.register("offline.js").catch(() => {});
})();
