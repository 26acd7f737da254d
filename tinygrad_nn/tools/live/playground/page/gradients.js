// The gradient's size in each layer: a bar under each column of the network, on a log scale.

/**
 * @param {Measures["layer_grads"]} sizes
 * @param {ColumnData[]} columns
 * @param {number[]} places Of the columns, from the left.
 */
function showLayerGradients(sizes, columns, places) {
  const { width, height } = find("#gradients").getBoundingClientRect();
  const powers = sizes.flatMap((size) => (size ? Math.log10(size) : []));
  // Whole decades, and at least four, so that the scale rests while the bars move.
  const low = Math.max(-300, Math.floor(Math.min(-4, ...powers)));
  const high = Math.ceil(Math.max(0, ...powers));
  const range = [low, high].map((power) => Number(`1e${power}`));
  const up = new Axis([range[0], range[1]], [height - 6, 14], { logarithmic: true });
  const pitch = places[1] - places[0];
  const bars = sizes.map((size, k) => {
    if (size === null) return [];
    const [x, y] = [places[k], Math.min(up.from, up.place(size))];
    const text = size ? size.toExponential(1).replace("-", "−") : "0";
    const barWidth = Math.min(30, pitch / 2);
    const box = { x: x - barWidth / 2, y, width: barWidth, height: up.from - y };
    return [
      svg("rect", box, svg("title", {}, `${columns[k].title}: ${text}`)),
      pitch >= 50 && svg("text", { class: "size", x, y: y - 3 }, text),
    ];
  });
  const waiting = axisText(width / 2, 34, "middle", "Take a step to see it.");
  const scale = leftScale(new Axis([0, 1], [44, width]), up);
  find("#gradients").replaceChildren(svg("svg", {}, scale, ...bars, !sizes.length && waiting));
}
