// Plays the frames that player.py worked out. There is no calculus here, only display.
// All text goes in through textContent, so a label can never become markup.
"use strict";

const find = (selector) => document.querySelector(selector);
const { nodes, edges, frames, size, note } = JSON.parse(find("#data").textContent);
const graph = find("#graph");
const last = frames.length - 1;
const LINE = 17;
const READABLE_SCALE = 0.7;
const MOST_GLIDING = 150; // nodes; a larger graph jumps, as it repaints too slowly to glide
const PHASES = {
  start: ["Inputs", "Press Next or → to step. Click a box to see what adds up to its gradient."],
  forward: ["Forward pass", ""],
  seed: ["Backward pass", "The result changes one for one with itself."],
  backward: ["Backward pass", ""],
  done: ["Done", "Every gradient is complete. Click a box to see what adds up to it."],
};

let now = 0;
let selected = null;
let timer = null;
let following = true;
const view = { x: 0, y: 0, scale: 1 };

function shape(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(graph.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function writeEquation(element, sides) {
  const span = (side) => Object.assign(document.createElement("span"), { textContent: `${side} ` });
  element.replaceChildren(...sides.map(span));
  return element;
}

// Building the graph

function arrowhead(points) {
  const [x, y] = points.at(-1);
  const [fromX, fromY] = points.findLast(([a, b]) => Math.hypot(a - x, b - y) > 2) ?? [x - 1, y];
  const degrees = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  return { points: "2,0 -10,5 -10,-5", transform: `translate(${x} ${y}) rotate(${degrees})` };
}

for (const edge of edges) {
  const [start, ...rest] = edge.points;
  edge.element = shape(find("#edges"), "g");
  shape(edge.element, "path", { d: `M${start}C${rest.join(" ")}` });
  shape(edge.element, "polygon", { class: "to-node", ...arrowhead(edge.points) });
  shape(edge.element, "polygon", { class: "to-input", ...arrowhead([...edge.points].reverse()) });
}

for (const node of nodes) {
  const [width, height] = node.size;
  const box = shape(find("#nodes"), "g", { transform: `translate(${node.at})` });
  const rx = node.kind === "result" ? 10 : 2;
  shape(box, "rect", { x: -width / 2, y: -height / 2, width, height, rx });
  let y = -height / 2 + 1;
  const line = (name, text) => shape(box, "text", { class: name, y: (y += LINE) }, text);
  line("title", node.title);
  Object.assign(node, { element: box, computedAt: 0, contributions: [] });
  if (node.kind === "constant") continue;
  if (node.formula) line("formula", node.formula);
  node.dataLine = line("data");
  node.gradLine = line("grad");
  shape(box, "title", {}, [node.equation.join(" "), node.source].join("\n").trim());
  box.setAttribute("tabindex", 0);
  box.setAttribute("role", "button");
  box.addEventListener("click", () => dragged < 5 && select(node));
  box.addEventListener("focus", () => box.matches(":focus-visible") && bringIntoView([node]));
}

frames.forEach((frame, index) => {
  frame.index = index;
  if (frame.phase === "forward") nodes[frame.node].computedAt = index;
  if ("input" in frame) nodes[frame.input].contributions.push(frame);
  if ("edge" in frame) edges[frame.edge].frame = frame;
});

// Showing a frame. What is shown depends on `now` alone, so any jump is as good as a step.

const sign = (number) => (number > 0 ? "positive" : number < 0 ? "negative" : "");

// Touch the page only where it changes: that keeps a large graph smooth.
function setClasses(element, ...names) {
  const text = names.filter(Boolean).join(" ");
  if (element.getAttribute("class") !== text) element.setAttribute("class", text);
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function show(index) {
  now = Math.max(0, Math.min(last, index));
  const frame = frames[now];
  const isActive = (edge) =>
    frame.phase === "forward" ? edge.to === frame.node : edge.frame === frame;
  const involved = new Set(edges.filter(isActive).flatMap((edge) => [edge.from, edge.to]));
  const target = frame.input ?? frame.node;

  for (const edge of edges) {
    const done = edge.frame?.index <= now;
    const flow = done && sign(edge.frame.contribution);
    setClasses(edge.element, "edge", done && "reversed", flow, isActive(edge) && "active");
  }
  nodes.forEach((node, i) => {
    const waiting = node.computedAt > now;
    const latest = now === last ? node : node.contributions.findLast((step) => step.index <= now);
    const role = i === target ? "active" : involved.has(i) && "involved";
    const states = [waiting && "waiting", sign(latest?.total), role, node === selected && "selected"];
    setClasses(node.element, "node", node.kind, ...states);
    if (node.kind === "constant") return;
    setText(node.dataLine, `data ${waiting ? "–" : node.data}`);
    setText(node.gradLine, `grad ${latest?.grad ?? "–"}`);
  });

  showStep(frame);
  showDetails();
  find("#scrub").value = now;
  find("#count").textContent = `${String(now).padStart(String(last).length)} / ${last}`;
  if (following && target !== undefined) {
    bringIntoView([nodes[target], ...[...involved].map((i) => nodes[i])]);
  }
}

function showStep(frame) {
  const node = nodes[frame.node];
  let [phase, remark] = PHASES[frame.phase];
  if (frame.phase === "backward") {
    const { contributions, name, unseen } = nodes[frame.input];
    const place = `Contribution ${contributions.indexOf(frame) + 1} of ${contributions.length}`;
    remark = `${place}${unseen ? " shown" : ""}: ${name}.grad is now ${frame.grad}.`;
  }
  find("#phase").textContent = phase;
  find("#remark").textContent = remark;
  find("#source").textContent = node?.source ?? "";
  writeEquation(find("#equation"), frame.equation ?? node?.equation ?? []);
  showPlot(frame.phase === "seed" ? null : node?.curve);
}

function showPlot(curve) {
  find("#plot").hidden = !curve;
  if (!curve) return;
  const plot = find("#plot svg");
  const place = ([x, y]) => [x * 160, 80 - y * 80];
  const path = (points) =>
    points.map((point, i) => (point ? (points[i - 1] ? "L" : "M") + place(point) : "")).join("");
  const [x0, y0] = place(curve.origin);
  const [cx, cy] = place(curve.point);
  plot.replaceChildren();
  shape(plot, "path", { class: "axis", d: `M0,${y0}H160M${x0},-8V88` });
  shape(plot, "path", { class: "curve", d: path(curve.points) });
  shape(plot, "path", { class: "tangent", d: path(curve.tangent) });
  shape(plot, "circle", { cx, cy, r: 3.5 });
  find("#plot figcaption").textContent = curve.caption;
}

function showDetails() {
  find("#details").hidden = !selected;
  if (!selected) return;
  const item = (sides, later) => {
    const element = writeEquation(document.createElement("li"), sides);
    setClasses(element, "equation", later && "later");
    return element;
  };
  const items = selected.contributions.map(({ phase, equation, index }) =>
    item(phase === "seed" ? equation : [equation[1], ...equation.slice(-2)], index > now),
  );
  if (selected.unseen) items.push(item(selected.unseen, now < last));
  find("#details h2").textContent = selected.name;
  writeEquation(find("#details > .equation"), selected.equation);
  find("#details .source").textContent = selected.source;
  find("#details ol").replaceChildren(...items);
  find("#details .sum").textContent = `${selected.name}.grad = ${selected.total}`;
}

function select(node) {
  selected = node === selected ? null : node;
  show(now);
}

function play(on) {
  clearInterval(timer);
  timer = null;
  find("#play").textContent = on ? "Pause" : "Play";
  if (!on) return;
  const advance = () => {
    show(now + 1);
    if (now === last) play(false);
  };
  timer = setInterval(advance, Math.max(350, Math.min(1300, 40000 / last)));
  if (now === last) show(0);
  else advance();
}

function go(index) {
  play(false);
  show(index);
}

// Pan and zoom

function look(change, glide) {
  Object.assign(view, change);
  find("#scene").classList.toggle("gliding", glide && nodes.length <= MOST_GLIDING);
  find("#scene").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
}

function centreOn([x, y], scale, glide) {
  const { width, height } = graph.getBoundingClientRect();
  look({ x: width / 2 - x * scale, y: height / 2 - y * scale, scale }, glide);
}

function fittingScale([across, down] = size) {
  const { width, height } = graph.getBoundingClientRect();
  return Math.max(0.005, Math.min(1.5, (width - 32) / across, (height - 32) / down));
}

function fit(glide) {
  centreOn([size[0] / 2, size[1] / 2], fittingScale(), glide);
}

function zoom(factor, clientX, clientY) {
  const { left, top, width, height } = graph.getBoundingClientRect();
  const [x, y] = clientX === undefined ? [width / 2, height / 2] : [clientX - left, clientY - top];
  const scale = Math.max(fittingScale() / 2, Math.min(4, view.scale * factor));
  const ratio = scale / view.scale;
  look({ x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio, scale }, false);
}

function pan(dx, dy) {
  look({ x: view.x + dx, y: view.y + dy }, false);
}

// Show all of `group` if it fits at a readable size, and else its first node.
function bringIntoView(group) {
  const { width, height } = graph.getBoundingClientRect();
  const side = (axis, direction) => group.map((n) => n.at[axis] + (direction * n.size[axis]) / 2);
  const [left, top] = [0, 1].map((axis) => Math.min(...side(axis, -1)));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...side(axis, 1)));
  const scale = Math.max(view.scale, READABLE_SCALE);
  if (group.length > 1 && fittingScale([right - left, bottom - top]) < scale) {
    return bringIntoView(group.slice(0, 1));
  }
  const fitsAcross = left * scale + view.x >= 0 && right * scale + view.x <= width;
  const fitsDown = top * scale + view.y >= 0 && bottom * scale + view.y <= height;
  if (scale === view.scale && fitsAcross && fitsDown) return;
  centreOn([(left + right) / 2, (top + bottom) / 2], scale, true);
}

const pointers = new Map();
let dragged = 0;

graph.addEventListener("pointerdown", (event) => {
  pointers.set(event.pointerId, event);
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  dragged += Math.hypot(dx, dy);
  if (!other) return pan(dx, dy);
  const gap = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY);
  zoom((gap(event) + 1) / (gap(before) + 1), other.clientX, other.clientY);
});
for (const name of ["pointerup", "pointercancel"]) {
  addEventListener(name, (event) => pointers.delete(event.pointerId));
}
graph.addEventListener("wheel", (event) => {
  if (window !== top && !document.hasFocus()) return; // let a notebook scroll past
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 400), event.clientX, event.clientY);
});

// Controls

const actions = {
  back: () => go(now - 1),
  next: () => go(now + 1),
  play: () => play(!timer),
  "zoom-in": () => zoom(1.3),
  "zoom-out": () => zoom(1 / 1.3),
  fit: () => fit(true),
  close: () => select(null),
  theme: () => document.documentElement.classList.toggle("dark"),
  follow: () => {
    following = !following;
    find("#follow").setAttribute("aria-pressed", following);
    show(now);
  },
};
const keys = {
  ArrowLeft: actions.back,
  ArrowRight: actions.next,
  Home: () => go(0),
  End: () => go(last),
  " ": actions.play,
  "+": actions["zoom-in"],
  "=": actions["zoom-in"],
  "-": actions["zoom-out"],
  0: actions.fit,
  f: actions.follow,
  Escape: actions.close,
};
const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

for (const [id, action] of Object.entries(actions)) find(`#${id}`).addEventListener("click", action);
find("#scrub").addEventListener("input", (event) => go(Number(event.target.value)));
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === " " && target.tagName === "BUTTON") return;
  const focused = nodes.find((node) => node.element === target);
  if (focused && key === "Enter") select(focused);
  else if (event.shiftKey && key in PANS) pan(...PANS[key]);
  else if (key in keys) keys[key]();
  else return;
  event.preventDefault();
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark", prefersDark);
find("#note").textContent = note;
find("#scrub").max = last;
show(0);
new ResizeObserver(() => {
  fit(false);
  show(now);
}).observe(find("main"));
