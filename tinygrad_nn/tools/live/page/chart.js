// The loss at each step.

/**
 * @param {Record<string, Point[]>} lines By the name of each one's class. They share a scale.
 * @param {Point[]} dots
 * @param {Size} size
 * @param {{ logarithmic?: boolean, marks?: ChartMark[] }} options
 */
function chart(lines, dots, [width, height], { logarithmic = false, marks = [] } = {}) {
  const all = [...Object.values(lines).flat(), ...dots];
  const losses = all.map(([, loss]) => loss);
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  const up = new Axis([low, high], [height - 20, 10], { logarithmic: logarithmic && low > 0 });
  const left = Math.max(42, ...up.ticks(20).map(({ text }) => 10 + 7 * text.length));
  const last = Math.max(1, ...all.map(([step]) => step), ...marks.map(({ step }) => step));
  const across = new Axis([0, last], [left, width - 18], { whole: true });
  /** @param {Point} point */
  const place = ([step, loss]) => [across.place(step), up.place(loss)];
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The loss at each step",
    },
    leftScale(across, up),
    bottomScale(across, up),
    axisText(4, height - 5, "start", "step"),
    marks.map(({ step, kind, text }) => {
      const d = `M${across.place(step)},${up.from}V2m-3,0h6l-3,5z`;
      return svg("path", { class: `mark ${kind}`, d }, svg("title", {}, `step ${step}: ${text}`));
    }),
    Object.entries(lines).map(([name, points]) =>
      svg("polyline", { class: name, points: points.map(place).join(" ") }),
    ),
    dots.map(place).map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })),
  );
}
