// The playground's controls. maps.js draws what Python sends.

const channel = new Channel(showReply);
const fields = [...document.querySelectorAll("#playground [name]")];
const maps = new Maps(openRow);
let [latest, chosen, isTraining, stride] = [{ step: 0 }, {}, false, 1];

function start(choice) {
  const read = (field) => [
    field.name,
    ["number", "range"].includes(field.type) ? field.valueAsNumber : field.value,
  ];
  chosen = { ...chosen, ...choice };
  channel.waiting.clear();
  channel.ask({ do: "start", settings: { ...Object.fromEntries(fields.map(read)), ...chosen } });
}

function train(on) {
  [isTraining, stride] = [on, 1];
  find("#train").textContent = on ? "Pause" : "Play";
  if (on && !channel.busy) goOn();
}

// The first steps change the most, so they come one by one.
function goOn() {
  channel.ask({ do: "go", more: Math.floor(stride) }, "go");
  stride = Math.min(1000, stride * 1.25);
}

function openRow(row) {
  train(false);
  find("#which").value = row;
  channel.ask({ do: "backward", row });
}

function showPlayer(on) {
  find("#playground").hidden = on;
  find("#player").hidden = find("#way-back").hidden = !on;
  find(on ? "#next" : "#train").focus();
  if (!on) maps.arrange();
}

function setUp({ settings, locked, choices, previews, ...fixed }, isFirst) {
  for (const field of isFirst ? fields : []) {
    if (field.name in choices)
      field.replaceChildren(...choices[field.name].map((choice) => new Option(choice)));
    field.value = settings[field.name];
    field.parentNode.hidden = locked.includes(field.name);
  }
  const button = ([kind, preview]) =>
    html(
      "button",
      { "aria-pressed": String(kind === settings.data), onclick: () => start({ data: kind }) },
      Maps.preview(...preview),
      kind,
    );
  find("#previews").replaceChildren(...Object.entries(previews).map(button));
  find("#data-sets").hidden = locked.includes("data");
  find("#output").hidden = fixed.inputs > 2;
  find("#hint span").textContent =
    fixed.inputs > 2
      ? "Play the backward pass of"
      : "Ringed points are held out. Click another to play its backward pass, or open";
  find("#which").max = fixed.rows - 1;
  maps.setUp(fixed);
}

function showStep(reply) {
  latest = reply;
  const losses = (i) =>
    reply.curve.filter((point) => point[i] !== null).map((point) => [point[0], point[i]]);
  find("#clock").replaceChildren(
    html("b", {}, `step ${reply.step.toLocaleString("en")}`),
    `epoch ${reply.epoch.toLocaleString("en")}`,
  );
  find("#troubles").textContent = reply.troubles.join(" ");
  find("#history").max = reply.furthest;
  if (!channel.waiting.has("go")) find("#history").value = reply.step;
  setText(find("#code"), reply.code);
  if (reply.stopped) return;
  const [training, heldOut] = reply.losses;
  const labels = [html("span", {}, `Training loss ${training.toPrecision(4)}`)];
  if (heldOut !== null)
    labels.push(html("span", { class: "current" }, `Held-out ${heldOut.toPrecision(4)}`));
  find("#losses").replaceChildren(...labels);
  find("#curve").replaceChildren(
    chart(
      [
        ["training", losses(1)],
        ["held-out", losses(2)],
        ["dot", [[reply.step, training]]],
      ],
      [340, 110],
      true,
    ),
  );
  maps.paint(reply);
}

function showReply(reply, request) {
  if (reply.error || reply.stopped) train(false);
  if (reply.setUp) stride = 1;
  if (reply.setUp) setUp(reply.setUp, request.do === "open");
  if ("step" in reply) showStep(reply);
  if (reply.player) {
    showPlayer(true);
    find("#way-back p").textContent =
      `Row ${reply.row}, after ${latest.step} steps. At the end of the pass, choose a weight to see its update.`;
    player.load(reply.player);
  }
  if (reply.file)
    html("a", {
      download: `step-${latest.step}.html`,
      href: URL.createObjectURL(new Blob([reply.file], { type: "text/html" })),
    }).click();
  if (isTraining && !channel.waiting.size) goOn();
}

const listeners = {
  "#train": () => train(!isTraining),
  "#one-step": () => (train(false), channel.ask({ do: "go", more: 1 })),
  "#restart": () => (train(false), start({})),
  "#open-row": () => openRow(find("#which").valueAsNumber),
  "#to-training": () => showPlayer(false),
  "#download": () => channel.ask({ do: "record", row: find("#which").valueAsNumber }),
};
for (const [selector, listener] of Object.entries(listeners))
  find(selector).addEventListener("click", listener);
for (const field of fields) field.addEventListener("change", () => start({}));
find("#history").addEventListener(
  "input",
  ({ target }) => (
    train(false),
    channel.ask({ do: "go", step: target.valueAsNumber, more: 0 }, "go")
  ),
);
find("#player").hidden = true;
channel.ask({ do: "open" });
