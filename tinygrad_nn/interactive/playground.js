// The playground's controls. maps.js draws what Python sends.

/** @type {Channel<PlaygroundRequest, PlaygroundReply>} */
const channel = new Channel(showReply);
const fields = [
  ...find("#playground").querySelectorAll("input"),
  ...find("#playground").querySelectorAll("select"),
].filter((field) => field.name);
/** @type {NetworkMap | undefined} */
let networkMap;
/** @type {OutputMap | undefined} */
let outputMap;
/** @type {Partial<Settings>} The settings that are chosen by a button, and so have no field. */
let chosen = {};
let shownStep = 0;
let isTraining = false;
let stride = 1; // how many steps to ask for at once

// What the user does

/** @param {Partial<Settings>} choice */
function start(choice = {}) {
  /** @type {[name: string, value: string | number][]} */
  const typed = fields.map((field) => {
    const isNumber = field instanceof HTMLInputElement && ["number", "range"].includes(field.type);
    return [field.name, isNumber ? field.valueAsNumber : field.value];
  });
  chosen = { ...chosen, ...choice };
  channel.waiting.clear();
  channel.ask({ do: "start", settings: { ...Object.fromEntries(typed), ...chosen } });
}

/** @param {boolean} on */
function train(on) {
  isTraining = on;
  stride = 1;
  find("#train").textContent = on ? "Pause" : "Play";
  if (on && !channel.busy) goOn();
}

/** The first steps change the most, so they come one by one. */
function goOn() {
  channel.ask({ do: "go", more: Math.floor(stride) }, "go");
  stride = Math.min(1000, stride * 1.25);
}

/** @param {number} row */
function openRow(row) {
  train(false);
  findInput("#which").value = String(row);
  channel.ask({ do: "backward", row });
}

/** @param {boolean} on */
function showPlayer(on) {
  find("#playground").hidden = on;
  find("#player").hidden = !on;
  find("#way-back").hidden = !on;
  find(on ? "#next" : "#train").focus();
  if (!on) networkMap?.arrange();
}

// What Python replies

/** @param {SetUp} setUp */
function fillFields({ settings, locked, choices }) {
  const values = new Map(Object.entries(settings));
  for (const [name, options] of Object.entries(choices)) {
    find(`[name=${name}]`).replaceChildren(...options.map((option) => new Option(option)));
  }
  for (const field of fields) {
    field.value = String(values.get(field.name));
    checked(field.parentElement, HTMLLabelElement).hidden = locked.some(
      (name) => name === field.name,
    );
  }
}

/** @param {SetUp} setUp */
function showSetUp(setUp) {
  const { settings, locked, previews, inputs, rows } = setUp;
  const buttons = Object.entries(previews).map(([data, [X, y]]) => {
    const pressed = String(data === settings.data);
    const onclick = () => start({ data });
    return html("button", { "aria-pressed": pressed, onclick }, preview(X, y), data);
  });
  find("#previews").replaceChildren(...buttons);
  find("#data-sets").hidden = locked.includes("data");
  find("#output").hidden = inputs > 2;
  find("#hint span").textContent =
    inputs > 2
      ? "Play the backward pass of"
      : "Ringed points are held out. Click another to play its backward pass, or open";
  findInput("#which").max = String(rows - 1);
  outputMap = new OutputMap(setUp, openRow);
  networkMap = new NetworkMap(setUp);
}

/** @param {Progress} progress */
function showProgress(progress) {
  const { step, epoch, furthest, troubles, code } = progress;
  shownStep = step;
  find("#clock").replaceChildren(
    html("b", {}, `step ${step.toLocaleString("en")}`),
    `epoch ${epoch.toLocaleString("en")}`,
  );
  find("#troubles").textContent = troubles.join(" ");
  findInput("#history").max = String(furthest);
  if (!channel.waiting.has("go")) findInput("#history").value = String(step);
  setText(find("#code"), code);
  if (progress.stopped) return;
  showLosses(progress);
  networkMap?.paint(progress);
  outputMap?.paint(progress);
}

/** @param {Progress & Measures} progress */
function showLosses({ step, curve, losses: [training, heldOut] }) {
  const labels = [html("span", {}, `Training loss ${training.toPrecision(4)}`)];
  if (heldOut !== null) {
    labels.push(html("span", { class: "current" }, `Held-out ${heldOut.toPrecision(4)}`));
  }
  find("#losses").replaceChildren(...labels);
  /** @type {Record<string, Point[]>} */
  const lines = { training: [], "held-out": [] };
  for (const [step, training, heldOut] of curve) {
    lines.training.push([step, training]);
    if (heldOut !== null) lines["held-out"].push([step, heldOut]);
  }
  const picture = chart(lines, [[step, training]], [340, 110], { logarithmic: true });
  find("#curve").replaceChildren(picture);
}

/** @param {PlaygroundReply | Failure} reply @param {PlaygroundRequest} request */
function showReply(reply, request) {
  if ("error" in reply) {
    train(false);
  } else if ("player" in reply) {
    showPlayer(true);
    find("#way-back p").textContent =
      `Row ${reply.row}, after ${shownStep} steps. ` +
      "At the end of the pass, choose a weight to see its update.";
    loadPlayer(reply.player);
  } else if ("file" in reply) {
    const href = URL.createObjectURL(new Blob([reply.file], { type: "text/html" }));
    html("a", { download: `step-${shownStep}.html`, href }).click();
  } else {
    if (reply.stopped) train(false);
    if (reply.setUp) {
      stride = 1;
      if (request.do === "open") fillFields(reply.setUp);
      showSetUp(reply.setUp);
    }
    showProgress(reply);
  }
  if (isTraining && !channel.waiting.size) goOn();
}

find("#train").addEventListener("click", () => train(!isTraining));
find("#one-step").addEventListener("click", () => {
  train(false);
  channel.ask({ do: "go", more: 1 });
});
find("#restart").addEventListener("click", () => {
  train(false);
  start();
});
find("#history").addEventListener("input", () => {
  train(false);
  channel.ask({ do: "go", step: findInput("#history").valueAsNumber, more: 0 }, "go");
});
find("#open-row").addEventListener("click", () => openRow(findInput("#which").valueAsNumber));
find("#to-training").addEventListener("click", () => showPlayer(false));
find("#download").addEventListener("click", () => {
  channel.ask({ do: "record", row: findInput("#which").valueAsNumber });
});
find("#lines").addEventListener("change", () => networkMap?.paint());
for (const field of fields) field.addEventListener("change", () => start());
new ResizeObserver(() => networkMap?.arrange()).observe(find("#network"));
find("#player").hidden = true;
channel.ask({ do: "open" });
