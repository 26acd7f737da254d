// Starts the site: its activities, and the buttons that they share.

import { Address } from "./address.js";
import { CheckActivity } from "./check_activity.js";
import { CodeActivity } from "./code_activity.js";
import { contents, download, find, findAs, notify, reporting } from "./dom.js";
import { acceptDrops } from "./dropping.js";
import { followTheme, showPage } from "./frames.js";
import { LiveActivity } from "./live_activity.js";
import { PlaygroundActivity } from "./playground_activity.js";
import { PracticeActivity } from "./practice_activity.js";
import { started } from "./python.js";

/** A recording from the build, so that it moves before Python is here. @type {Activity} */
const home = {
  async open() {
    showPage(find("#home .stage"), contents.welcome, { title: "A backward pass", then: "loop" });
  },
  link: () => null,
  recording: async () => ({ name: "network.html", page: contents.welcome }),
};

followTheme(find("#theme"));
const [code, check] = [new CodeActivity(find("#code")), new CheckActivity(find("#check"))];
const address = new Address({
  home,
  code,
  check,
  formula: new LiveActivity(find("#formula"), "formula"),
  playground: new PlaygroundActivity(find("#playground"), "playground"),
  practice: new PracticeActivity(find("#practice")),
});

acceptDrops(
  reporting((files) => {
    const activity = address.activity === check ? check : code;
    if (activity !== address.activity) location.hash = "code";
    return activity.bench.desk.take(files);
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
  const recording = await address.activity.recording?.();
  if (recording) download(recording.name, recording.page);
});

find("#notice button").onclick = () => notify("");

reporting(async () => {
  await started.finally(() => (find("#loading").hidden = true));
  // Only now, or it would download the same files at the same time.
  await navigator.serviceWorker?.register("offline.js").catch(() => {});
})();
