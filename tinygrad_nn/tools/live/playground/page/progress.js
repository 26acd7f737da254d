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

/** @param {Progress} progress */
function showScores(progress) {
  const scores = progress.training
    ? { Training: progress.training, "Held-out": progress.held_out }
    : {};
  const [losses, accuracies] = [find("#losses"), find("#accuracy")];
  losses.replaceChildren(progress.training ? "" : "The loss is too large to compute.");
  accuracies.replaceChildren();
  for (const [name, score] of Object.entries(scores)) {
    if (!score) continue;
    const { loss, right, rows } = score;
    losses.append(html("p", {}, `${name} loss ${loss.toPrecision(4)} `));
    if (right === null) continue;
    const title = `${right} of ${rows} rows are right`;
    accuracies.append(html("p", { title }, `accuracy ${((100 * right) / rows).toFixed(1)}% `));
  }
}

/** @param {Progress} progress */
function showCurve({ step, curve, marks, training }) {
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
