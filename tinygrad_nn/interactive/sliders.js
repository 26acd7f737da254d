// The sliders beside a live graph.

/** @type {Channel<SlidersRequest, SlidersReply>} */
const channel = new Channel(showReply);
const FORMULA = Symbol(); // a kind of request that no input's name can be
/** @type {Map<string, ReturnType<typeof inputRow>>} */
let rows = new Map();
/** @type {number | undefined} The timer that asks for all the words once a slider rests. */
let resting;

/** @param {string} name @param {HTMLInputElement} input */
function move(name, input) {
  if (input.value === "") return;
  clearTimeout(resting);
  const inSight = { frame: player?.timeline.step.frame, node: player?.selected?.name };
  channel.ask({ do: "set", name, value: Number(input.value), ...inSight }, name);
}

/** @param {string} name */
function inputRow(name) {
  const trained = html("input", { type: "checkbox", checked: "", "aria-label": `Train ${name}` });
  const box = html("input", { type: "number", step: "any", "aria-label": `${name} as a number` });
  const slider = html("input", { type: "range", "aria-label": name });
  const grad = html("span", { class: "source" });
  const label = html("label", {}, html("b", {}, name), " ", grad);
  const element = html("div", { class: "input-row" }, trained, label, box, slider);
  const choose = () => {
    if (!element.classList.contains("chosen")) channel.ask({ do: "set", name });
  };
  for (const input of [box, slider]) input.addEventListener("input", () => move(name, input));
  for (const event of ["focusin", "click"]) element.addEventListener(event, choose);
  return { element, trained, box, slider, grad };
}

/** @param {SlidersReply} reply @param {SlidersRequest} request */
function showInputs({ inputs, chosen }, request) {
  const names = inputs.map(({ name }) => name);
  if (JSON.stringify([...rows.keys()]) !== JSON.stringify(names)) {
    rows = new Map(names.map((name) => [name, inputRow(name)]));
    find("#inputs").replaceChildren(...[...rows.values()].map((row) => row.element));
  }
  /** @param {HTMLInputElement} input */
  const isInHand = (input) => request.do === "set" && input === document.activeElement;
  [...rows.values()].forEach((row, i) => {
    const { name, value, span, grad } = inputs[i];
    row.element.classList.toggle("chosen", name === chosen);
    row.slider.min = String(-span);
    row.slider.max = String(span);
    row.slider.step = String(10 ** Math.floor(Math.log10(span) - 2));
    if (!isInHand(row.slider)) row.slider.value = String(value);
    if (!isInHand(row.box)) row.box.value = String(Number(value.toPrecision(6)));
    row.grad.textContent = `grad ${grad}`;
  });
}

/** @param {SlidersReply} reply */
function showDescent({ losses, verdict }) {
  /** @type {Point[]} */
  const points = losses.map((loss, step) => [step, loss]);
  const charts = points.length ? [chart({ training: points }, points.slice(-30), [260, 80])] : [];
  find("#losses").replaceChildren(...charts);
  find("#verdict").textContent = verdict;
}

/** @param {SlidersReply | Failure} reply @param {SlidersRequest} request */
function showReply(reply, request) {
  if ("error" in reply) return;
  clearTimeout(resting);
  if (reply.brief) {
    resting = setTimeout(() => {
      if (!channel.busy) channel.ask({ do: "set", name: reply.chosen });
    }, 200);
  }
  showInputs(reply, request);
  if (request.do === "open") {
    findInput("#rate").value = String(reply.rate);
    findInput("#formula").hidden = reply.formula === undefined;
    findInput("#formula").value = reply.formula ?? "";
  }
  find("#along").replaceChildren(...(reply.plot ? [plot(reply.plot)] : []));
  find("#nudge").textContent = reply.nudge;
  showDescent(reply);
  const isFirst = !player;
  const row = Math.min(reply.player.scenes.length - 1, Number(findSelect("#row").value));
  const loaded = loadPlayer(reply.player, row);
  if (isFirst) loaded.go((timeline) => timeline.goTo(Infinity)); // where every gradient shows
}

find("#descend").addEventListener("click", () => {
  const names = [...rows].filter(([, row]) => row.trained.checked).map(([name]) => name);
  channel.ask({ do: "descend", rate: findInput("#rate").valueAsNumber, names });
});
find("#reset").addEventListener("click", () => channel.ask({ do: "reset" }));
find("#formula").addEventListener("input", () => {
  channel.ask({ do: "formula", text: findInput("#formula").value }, FORMULA);
});
channel.ask({ do: "open" });
