// The model's output beside the data: a map over two inputs, a curve over one, and else a dot for
// each row.

class OutputMap {
  static SIDE = 300;
  line = svg("path", { class: "line" });

  /** @param {SetUp} setUp @param {(row: number) => void} openRow */
  constructor(setUp, openRow) {
    const { features, classes, points, held_out } = setUp;
    const { SIDE } = OutputMap;
    this.setUp = setUp;
    this.isTable = features.length > 2;
    this.isShaded = features.length === 2 || (classes && !this.isTable);
    /** @param {DataPoint} point @param {Attributes} attributes */
    const dot = ([, x, y, shade], attributes) => {
      const fill = `rgb(${colourOf(this.isShaded || classes ? shade : 1, classes)})`;
      return svg("circle", { cx: SIDE * x, cy: SIDE * (1 - y), fill, ...attributes });
    };
    const heldOut = held_out.map((point) => dot(point, { r: 2.6, class: "held-out" }));
    this.dots = points.map((point) => {
      const [row] = point;
      return dot(point, { r: 3.8, "data-row": row, onclick: () => openRow(row) });
    });
    const plot = svg("svg", { width: SIDE, height: SIDE }, heldOut, this.dots, this.line);
    findSvg("#output > svg").replaceChildren(...this.scales(), plot);
    if (this.isTable) this.drawLine(points.map(([, , y]) => y));
    find("#output canvas").hidden = !this.isShaded;
  }

  scales() {
    const { SIDE } = OutputMap;
    const [x, y] = this.setUp.axes;
    const across = new Axis([x.low, x.high], [0, SIDE], x);
    const up = new Axis([y.low, y.high], [SIDE, 0], y);
    const turned = { transform: `translate(-42 ${SIDE / 2}) rotate(-90)` };
    return [
      svg("rect", { width: SIDE, height: SIDE }),
      leftScale(across, up),
      bottomScale(across, up),
      axisText(SIDE / 2, SIDE + 29, "middle", x.name),
      svg("g", turned, axisText(0, 0, "middle", y.name)),
    ];
  }

  /** @param {(number | null)[]} heights */
  drawLine(heights) {
    const { SIDE } = OutputMap;
    const points = heights.map((y, i) =>
      y === null ? null : [(SIDE * (i + 0.5)) / heights.length, SIDE * (1 - y)],
    );
    this.line.setAttribute("d", lineThrough(points));
  }

  /** @param {Measures} measures */
  paint({ output, heights }) {
    const { classes } = this.setUp;
    if (this.isShaded) {
      const canvas = checked(find("#output canvas"), HTMLCanvasElement);
      paintGrid(canvas, this.setUp, output, (shade) => [
        ...colourOf(shade, classes),
        classes ? 0.35 : 0.5 * Math.min(1, Math.abs(shade)),
      ]);
    } else if (this.isTable) {
      this.dots.forEach((dot, i) => {
        const height = Math.max(0, Math.min(1, heights[i] ?? 0)); // a far one stays in sight
        dot.setAttribute("cy", String(OutputMap.SIDE * (1 - height)));
      });
    } else {
      this.drawLine(heights);
    }
  }
}
