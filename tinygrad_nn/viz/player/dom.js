// Small tools for the page. All text goes in as text nodes, so a label can never become markup.

const find = (selector) => document.querySelector(selector);
const SIGNS = { 1: "positive", "-1": "negative" };

function fill(target, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) target.addEventListener(name.slice(2), value);
    else if (value !== false) target.setAttribute(name, value);
  }
  target.append(...children.flat().filter((child) => child || child === 0));
  return target;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(find("#graph").namespaceURI, tag), attributes, children);
}

// These two touch the page only where it changes, which keeps a large graph smooth.
function setAttribute(element, name, text) {
  if (element.getAttribute(name) !== text) element.setAttribute(name, text);
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function setClasses(element, ...names) {
  setAttribute(element, "class", names.filter(Boolean).join(" "));
}

const sides = (equation, mark = (text) => text) =>
  equation.map((side) => html("span", {}, mark(`${side} `)));

// A function and its tangent. Python gives the points in a unit square.
function plot(curve) {
  const place = ([x, y]) => [x * 160, 80 - y * 80];
  const path = (name, points) => {
    const moves = points.map((point, i) =>
      point ? (points[i - 1] ? "L" : "M") + place(point) : "",
    );
    return svg("path", { class: name, d: moves.join("") });
  };
  const [[x0, y0], [cx, cy]] = [place(curve.origin), place(curve.point)];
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
