// The way to Python: by the server, or through the notebook's widget. One request is in flight at
// a time, and of the waiting ones of a kind only the latest is sent, so a drag never falls behind.

class Channel {
  tab = Math.random();
  waiting = new Map();

  constructor(show) {
    this.show = show;
    addEventListener(
      "message",
      ({ source, data }) =>
        source === parent && data?.tab === this.tab && data.reply && this.resolve(data.reply),
    );
  }

  async ask(request, kind = Symbol()) {
    this.waiting.delete(kind);
    this.waiting.set(kind, { ...request, tab: this.tab });
    if (this.busy) return;
    this.busy = true;
    for (const [kind, request] of this.waiting) {
      this.waiting.delete(kind);
      const reply = await this.send(request).catch(() => ({
        error: "Python is not answering. If it has stopped, start it again.",
      }));
      find("#error").textContent = reply.error ?? "";
      this.show(reply, request);
    }
    this.busy = false;
  }

  async send(request) {
    if (location.protocol === "http:")
      return (
        await fetch(location.pathname, { method: "POST", body: JSON.stringify(request) })
      ).json();
    parent.postMessage(request, "*");
    return new Promise((resolve) => (this.resolve = resolve));
  }
}

// Lines over a shared scale. Each series is a class name and a list of [x, y].
function chart(series, [width, height], logarithmic) {
  const scale = (y) => (logarithmic ? Math.log10(Math.max(y, 1e-6)) : y);
  const all = series.flatMap(([, points]) => points);
  const [last, heights] = [Math.max(1, ...all.map(([x]) => x)), all.map(([, y]) => scale(y))];
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  const place = ([x, y]) => [
    4 + (x / last) * (width - 8),
    height - 4 - ((scale(y) - low) / (high - low || 1)) * (height - 8),
  ];
  const lines = series.map(([name, points]) =>
    name === "dot"
      ? points.map((point) => svg("circle", { cx: place(point)[0], cy: place(point)[1], r: 3 }))
      : svg("polyline", { class: name, points: points.map(place).join(" ") }),
  );
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The loss at each step",
    },
    ...lines,
  );
}
