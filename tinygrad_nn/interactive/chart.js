// The loss at each step.

/**
 * @param {Record<string, Point[]>} lines By the name of each one's class. They share a scale.
 * @param {Point[]} dots
 * @param {Size} size
 */
function chart(lines, dots, [width, height], { logarithmic = false } = {}) {
  /** @param {number} y */
  const scale = (y) => (logarithmic ? Math.log10(Math.max(y, 1e-6)) : y);
  const all = [...Object.values(lines).flat(), ...dots];
  const last = Math.max(1, ...all.map(([x]) => x));
  const heights = all.map(([, y]) => scale(y));
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  /** @param {Point} point */
  const place = ([x, y]) => [
    4 + (x / last) * (width - 8),
    height - 4 - ((scale(y) - low) / (high - low || 1)) * (height - 8),
  ];
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The loss at each step",
    },
    Object.entries(lines).map(([name, points]) =>
      svg("polyline", { class: name, points: points.map(place).join(" ") }),
    ),
    dots.map(place).map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })),
  );
}
