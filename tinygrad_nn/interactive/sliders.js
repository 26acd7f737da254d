// The sliders beside a live graph.

const channel = new Channel(showReply);
let [rows, resting] = [new Map(), null];

function move(name, value) {
  clearTimeout(resting);
  channel.ask(
    { do: "set", name, value, frame: player.timeline.step.frame, node: player.selected?.name },
    name,
  );
}

function inputRow({ name }) {
  const set = ({ target }) => target.value !== "" && move(name, Number(target.value));
  const choose = () =>
    !row.element.classList.contains("chosen") && channel.ask({ do: "set", name });
  const row = {
    trained: html("input", { type: "checkbox", checked: "", "aria-label": `Train ${name}` }),
    box: html("input", {
      type: "number",
      step: "any",
      "aria-label": `${name} as a number`,
      oninput: set,
    }),
    slider: html("input", { type: "range", "aria-label": name, oninput: set }),
    grad: html("span", { class: "source" }),
  };
  const label = html("label", {}, html("b", {}, name), " ", row.grad);
  row.element = html(
    "div",
    { class: "input-row", onfocusin: choose, onclick: choose },
    row.trained,
    label,
    row.box,
    row.slider,
  );
  return [name, row];
}

function showReply(reply, request) {
  if (reply.error) return;
  clearTimeout(resting);
  if (reply.brief)
    resting = setTimeout(() => channel.busy || channel.ask({ do: "set", name: reply.chosen }), 200);
  if (JSON.stringify([...rows.keys()]) !== JSON.stringify(reply.inputs.map(({ name }) => name))) {
    rows = new Map(reply.inputs.map(inputRow));
    find("#inputs").replaceChildren(...[...rows.values()].map((row) => row.element));
  }
  for (const { name, value, span, grad } of reply.inputs) {
    const { element, box, slider } = rows.get(name);
    const isInHand = (input) => request.do === "set" && input === document.activeElement;
    element.classList.toggle("chosen", name === reply.chosen);
    Object.assign(slider, { min: -span, max: span, step: 10 ** Math.floor(Math.log10(span) - 2) });
    if (!isInHand(slider)) slider.value = value;
    if (!isInHand(box)) box.value = Number(value.toPrecision(6));
    rows.get(name).grad.textContent = `grad ${grad}`;
  }
  if (request.do === "open") {
    find("#rate").value = reply.rate;
    Object.assign(find("#formula"), { hidden: !("formula" in reply), value: reply.formula ?? "" });
  }
  const losses = reply.losses.map((loss, step) => [step, loss]);
  find("#along").replaceChildren(...(reply.plot ? [plot(reply.plot)] : []));
  find("#losses").replaceChildren(
    ...(losses.length
      ? [
          chart(
            [
              ["training", losses],
              ["dot", losses.slice(-30)],
            ],
            [260, 80],
          ),
        ]
      : []),
  );
  find("#nudge").textContent = reply.nudge;
  find("#verdict").textContent = reply.verdict;
  const isFirst = !player.timeline;
  player.load(reply.player, Math.min(reply.player.scenes.length - 1, Number(find("#row").value)));
  if (isFirst) player.go((timeline) => timeline.goTo(Infinity)); // where every gradient shows
}

find("#descend").addEventListener("click", () => {
  const names = [...rows].filter(([, row]) => row.trained.checked).map(([name]) => name);
  channel.ask({ do: "descend", rate: find("#rate").valueAsNumber, names });
});
find("#reset").addEventListener("click", () => channel.ask({ do: "reset" }));
find("#formula").addEventListener("input", ({ target }) =>
  channel.ask({ do: "formula", text: target.value }, target),
);
channel.ask({ do: "open" });
