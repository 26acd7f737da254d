// The playground's controls. Python owns the state, and each of its replies draws all of the page.

/** @type {Channel<PlaygroundRequest, PlaygroundReply>} */
const channel = new Channel(showReply);
const fields = new Fields((name, value) => ask({ do: "set", name, value }, name), refuse);
/** @type {NetworkMap | undefined} */
let networkMap;
/** @type {OutputMap | undefined} */
let outputMap;
/** @type {Progress | undefined} Python's latest word. */
let shownProgress;
let refusal = ""; // of a setting; it outlasts the replies of training, which goes on
let isTraining = false;
let stride = 1; // how many steps to ask for at once

// What the user does

/** @param {PlaygroundRequest} request @param {string} [kind] */
function ask(request, kind) {
  channel.ask({ ...request, figure: networkMap?.setUp.figure }, kind);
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
  ask({ do: "go", more: Math.floor(stride) }, "go");
  stride = Math.min(1000, stride * 1.25);
}

/** @param {PlaygroundRequest} request @param {string} [kind] */
function pauseAndAsk(request, kind) {
  train(false);
  ask(request, kind);
}

/** @param {number} step */
const goToStep = (step) => pauseAndAsk({ do: "go", step, more: 0 }, "go");
/** @param {number} row */
const openRow = (row) => pauseAndAsk({ do: "backward", row });

function followHistory() {
  const row = rowInHistory();
  if (row === undefined) showPlayer(false);
  else openRow(row);
}

// What Python replies

/** @param {SetUp} setUp */
function showSetUp(setUp) {
  const { features, rows, points, held_out, columns, middle } = setUp;
  const isTable = features.length > 2;
  const sample = `The points and the scores are of ${points.length} of ${withCommas(rows)} rows.`;
  find("#hint span").textContent = [
    points.length < rows ? sample : "",
    isTable ? "The line is the targets." : "",
    features.length === 2 && middle !== null
      ? `Orange is below ${Number(middle.toPrecision(4))}, and blue above.`
      : "",
    held_out.length ? "Ringed points are held out. Click another" : "Click a point",
    "for its backward pass, or open",
  ].join(" ");
  const where = isTable ? "on which rows, in the order of the Output plot," : "where";
  const key = `A square shows ${where} its unit is positive (blue) or negative (orange).`;
  const isNamed = features.some((feature) => setUp.names.includes(feature));
  find("#map-key").textContent = [
    columns.length ? key : "",
    isTable && !isNamed ? `The columns are ${features.join(", ")}.` : "",
  ].join(" ");
  find("#by-layer").hidden = !columns.length;
  findInput("#which").max = String(rows - 1);
  fields.offer(setUp);
  outputMap = new OutputMap(setUp, openRow);
  networkMap = new NetworkMap(setUp);
  stride = 1;
}

/** @param {string} selector @param {number | null} steps Of the run that it brings back. */
function offerRun(selector, steps) {
  setAttribute(find(selector), "aria-disabled", String(steps === null));
  find(selector).title = steps === null ? "" : `Bring back the run that reached step ${steps}`;
}

/** @param {Progress} progress */
function showProgress(progress) {
  shownProgress = progress;
  fields.show(progress.settings, (name) => channel.waiting.has(name));
  if (!channel.waiting.has("lines")) findSelect("#lines").value = progress.lines;
  findInput("#history").max = String(progress.furthest);
  if (!channel.waiting.has("go")) findInput("#history").value = String(progress.step);
  offerRun("#undo", progress.undo);
  offerRun("#redo", progress.redo);
  setText(find("#news"), progress.news);
  setText(find("#warnings"), progress.warnings.join(" "));
  setText(find("#code"), progress.code);
  showClock(progress);
  showScores(progress);
  listMarks(progress.marks, goToStep);
  find("#playground").classList.toggle("diverged", !progress.training);
  // Once the next request has left, so that Python trains while the page paints.
  window.queueMicrotask(() => {
    showCurve(progress);
    if (!progress.training) return;
    networkMap?.paint(progress);
    outputMap?.paint(progress);
  });
}

/** @param {string} name Of a setting. @param {string} cause */
function refuse(name, cause) {
  refusal = `${fields.labelOf(name)} is unchanged: ${cause.replace(`${name} must`, "it must")}`;
  setText(find("#error"), refusal);
}

/** @param {PlaygroundRequest} request */
function showFailure(request) {
  if (shownProgress) showProgress(shownProgress);
  const cause = find("#error").textContent; // the channel has put it there, if Python refused
  if (cause && request.do === "set") {
    refuse(request.name, cause);
  } else {
    train(false);
  }
  if (cause && "row" in request) leavePass(); // the message is on the playground
}

/** @param {PlaygroundReply | Failure} reply @param {PlaygroundRequest} request */
function showReply(reply, request) {
  if ("error" in reply) {
    showFailure(request);
  } else {
    if (!["go", "open"].includes(request.do)) refusal = "";
    setText(find("#error"), refusal);
    if ("player" in reply) {
      enterPass(reply);
      ask({ do: "open" }); // another view may have moved to the step that the pass is of
    } else if ("file" in reply) {
      const href = URL.createObjectURL(new Blob([reply.file], { type: "text/html" }));
      html("a", { download: `step-${reply.step}.html`, href }).click();
    } else {
      if (reply.stopped) train(false);
      if (reply.setUp) showSetUp(reply.setUp);
      showProgress(reply);
    }
  }
  if (isTraining && !channel.waiting.size) goOn();
}

find("#train").addEventListener("click", () => train(!isTraining));
find("#one-step").addEventListener("click", () => pauseAndAsk({ do: "go", more: 1 }));
find("#restart").addEventListener("click", () => pauseAndAsk({ do: "reset" }));
find("#undo").addEventListener("click", () => pauseAndAsk({ do: "undo" }));
find("#redo").addEventListener("click", () => pauseAndAsk({ do: "redo" }));
find("#history").addEventListener("input", () => goToStep(findInput("#history").valueAsNumber));
find("#open-row").addEventListener("click", () => openRow(findInput("#which").valueAsNumber));
find("#which").addEventListener(
  "keydown",
  ({ key }) => key === "Enter" && find("#open-row").click(),
);
find("#to-training").addEventListener("click", leavePass);
find("#download").addEventListener("click", () => ask({ do: "record" }));
find("#lines").addEventListener("change", () => {
  ask({ do: "lines", lines: findSelect("#lines").value }, "lines");
});
find("#error").addEventListener("click", () => {
  refusal = "";
  setText(find("#error"), "");
});
addEventListener("popstate", followHistory);
new ResizeObserver(() => networkMap?.arrange()).observe(find("#network"));
find("#player").hidden = true;
ask({ do: "open" });
if (rowInHistory() !== undefined) followHistory();
