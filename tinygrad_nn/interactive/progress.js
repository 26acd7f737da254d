// How far training has come: the clock, the scores, and the loss curve with its marks.

/** @param {number} count */
const withCommas = (count) => count.toLocaleString("en");
let listedMarks = "";

/** @param {Progress} progress */
function showClock({ step, epoch }) {
  find("#clock").replaceChildren(
    html("b", {}, `step ${withCommas(step)}`),
    `epoch ${withCommas(epoch)}`,
  );
}

/** @param {string} name @param {Score} score */
function scoreLine(name, { loss, right, rows }) {
  const accuracy = right !== null && `accuracy ${((100 * right) / rows).toFixed(1)}%`;
  return html(
    "p",
    { class: name === "Held-out" && "current" },
    html("span", {}, `${name} loss ${loss.toPrecision(4)} `),
    accuracy && html("span", { title: `${right} of ${rows} rows are right` }, `${accuracy} `),
  );
}

/** @param {Progress} progress */
function showLosses(progress) {
  const { step, curve, marks, training } = progress;
  const scores = training && [
    scoreLine("Training", training),
    ...(progress.held_out ? [scoreLine("Held-out", progress.held_out)] : []),
  ];
  find("#losses").replaceChildren(...(scores ?? ["The loss is too large to compute."]));
  /** @type {Record<string, Point[]>} */
  const lines = { training: [], "held-out": [] };
  for (const [step, training, heldOut] of curve) {
    lines.training.push([step, training]);
    if (heldOut !== null) lines["held-out"].push([step, heldOut]);
  }
  /** @type {Point[]} */
  const dots = training ? [[step, training.loss]] : [];
  const picture = curve.length
    ? [chart(lines, dots, [340, 120], { logarithmic: true, marks })]
    : [];
  find("#curve").replaceChildren(...picture);
}

/** The latest comes first. @param {ChartMark[]} marks @param {(step: number) => void} goTo */
function listMarks(marks, goTo) {
  if (listedMarks === JSON.stringify(marks)) return; // a link that is replaced cannot be clicked
  listedMarks = JSON.stringify(marks);
  const items = marks.map(({ step, kind, text }) => {
    const toStep = link(`step ${withCommas(step)}`, () => goTo(step));
    return html("li", { class: kind }, toStep, `: ${text}`);
  });
  find("#marks").replaceChildren(...items.reverse());
}
