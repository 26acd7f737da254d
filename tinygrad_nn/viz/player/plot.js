// A function and its tangent. Python gives the points in a unit square.

/** @param {Plot} curve */
function plot(curve) {
  /** @param {Point} point */
  const place = ([x, y]) => [x * 160, 80 - y * 80];
  /** @param {string} name @param {(Point | null)[]} points */
  const path = (name, points) => {
    const moves = points.map((point, i) =>
      point ? (points[i - 1] ? "L" : "M") + place(point) : "",
    );
    return svg("path", { class: name, d: moves.join("") });
  };
  const [x0, y0] = place(curve.origin);
  const [cx, cy] = place(curve.point);
  const picture = svg(
    "svg",
    { viewBox: "-6 -8 172 96", role: "img", "aria-label": "The function and its tangent" },
    svg("path", { class: "axis", d: `M0,${y0}H160M${x0},-8V88` }),
    path("curve", curve.points),
    path("trail", curve.trail),
    path("tangent", curve.tangent),
    svg("circle", { cx, cy, r: 3.5 }),
  );
  return html("figure", { class: "plot" }, picture, html("figcaption", {}, curve.caption));
}
