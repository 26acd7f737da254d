// Curves over the passes of a run, with a mark where each finding begins.

const PLOT_HEIGHT = 170;
const CURVE_COLOURS = 6;
const CURVE_DASHES = ["none", "6 4", "1 4"];

/** @param {number} index Of a name: the dashes change once the colours run out. */
function curveStyle(index) {
  const dashes = CURVE_DASHES[Math.floor(index / CURVE_COLOURS) % CURVE_DASHES.length];
  return `stroke: var(--curve-${index % CURVE_COLOURS}); stroke-dasharray: ${dashes}`;
}

/**
 * A log scale suits sizes that span decades. It has a floor, on which 0 lies.
 * @param {RunCurve[]} curves
 */
function heightAxis(curves) {
  const numbers = curves.flatMap((curve) => curve.numbers.filter((x) => x !== null));
  const positive = numbers.filter((x) => x > 0);
  const low = Math.min(...numbers, Infinity);
  const high = Math.max(...numbers, -Infinity);
  const leastPositive = Math.min(...positive, Infinity);
  /** @type {[number, number]} */
  const pixels = [PLOT_HEIGHT - 20, 18];
  if (low < 0 || high < 30 * leastPositive)
    return new Axis(numbers.length ? [low, high] : [0, 1], pixels);
  return new Axis([low || leastPositive / 10, high], pixels, { logarithmic: true });
}

/** @param {RunCurve} curve @param {Axis} across @param {Axis} up */
function curvePath({ passes, numbers }, across, up) {
  const steps = numbers.map((number, i) => {
    if (number === null) return "";
    const point = `${across.place(passes[i])},${up.place(Math.max(number, up.low))}`;
    const isNewStroke = i === 0 || numbers[i - 1] === null;
    return isNewStroke ? `M${point}h0` : `L${point}`;
  });
  return steps.join("");
}

/** @param {RunFinding} finding @param {Axis} across @param {Axis} up @param {number} row */
function findingMark({ kind, pass }, across, up, row) {
  const x = across.place(Math.min(pass, across.high));
  const isOnTheLeft = x < (across.from + across.to) / 2;
  const label = {
    x: isOnTheLeft ? x + 4 : x - 4,
    y: 12 + 14 * row,
    "text-anchor": isOnTheLeft ? "start" : "end",
  };
  return svg(
    "g",
    { class: "finding" },
    svg("path", { d: `M${x},${up.from}V2` }),
    svg("text", label, kind),
  );
}

/** @param {string[]} names */
function curveLegend(names) {
  const items = names.map((name, i) => {
    const sample = svg("path", { class: "curve", d: "M1,5h20", style: curveStyle(i) });
    return html("li", {}, svg("svg", { width: 22, height: 10 }, sample), name);
  });
  return html("ul", { class: "legend" }, items);
}

/** The recorded point that is nearest to a pass. @param {RunCurve[]} curves @param {number} pass */
function nearestPoint(curves, pass) {
  const points = curves.flatMap(({ passes, numbers }) =>
    passes.map((at, i) => ({ at, number: numbers[i] })),
  );
  return points.reduce((a, b) => (Math.abs(b.at - pass) < Math.abs(a.at - pass) ? b : a));
}

/**
 * @param {HTMLElement} holder
 * @param {RunCurve[]} curves Those of one name get one colour.
 * @param {RunData} run
 * @param {(pass: number) => void} choose Is given the pass that was clicked.
 */
function paintTimePlot(holder, curves, run, choose) {
  const width = holder.clientWidth;
  const names = [...new Set(curves.map((curve) => curve.name))];
  const up = heightAxis(curves);
  const left = Math.max(42, ...up.ticks(20).map(({ text }) => 10 + 7 * text.length));
  const across = new Axis([1, Math.max(2, run.passes)], [left, width - 22], { whole: true });
  const pointer = svg("path", { class: "pointer" });
  const reading = html("p", { class: "reading" });
  const plot = svg(
    "svg",
    { width, height: PLOT_HEIGHT, role: "img", "aria-label": `${names.join(", ")} by pass` },
    leftScale(across, up),
    bottomScale(across, up),
    axisText(0, PLOT_HEIGHT - 5, "start", "pass"),
    curves.map((curve) => {
      const style = curveStyle(names.indexOf(curve.name));
      return svg("path", { class: "curve", d: curvePath(curve, across, up), style });
    }),
    run.findings.map((finding, row) => findingMark(finding, across, up, row)),
    pointer,
  );

  /** @param {MouseEvent} event */
  const passAt = (event) => {
    const x = event.clientX - plot.getBoundingClientRect().left;
    const share = (x - across.from) / (across.to - across.from);
    return Math.max(1, Math.min(run.passes, Math.round(1 + share * (across.high - 1))));
  };
  plot.onclick = (event) => choose(passAt(event));
  plot.onpointermove = (event) => {
    const { at, number } = nearestPoint(curves, passAt(event));
    const isOneCurve = names.length === 1 && number !== null;
    pointer.setAttribute("d", `M${across.place(at)},${up.from}V${up.to}`);
    reading.textContent = isOneCurve ? `pass ${at}: ${tickText(number)}` : `pass ${at}`;
  };
  const hasFloor = up.logarithmic && curves.some((curve) => curve.numbers.includes(0));
  if (hasFloor) reading.textContent = "A curve that lies on the bottom line is at 0.";
  holder.replaceChildren(plot, ...(names.length > 1 ? [curveLegend(names)] : []), reading);
}
