// A gradient as a share for each of its uses. Python has worked them out, and they add up.

/**
 * @param {PlayerData} data
 * @param {CellIndex} cell
 * @param {(nearer: CellIndex | string) => void} open Goes to a node that is nearer the loss.
 */
function shareList({ cells, titles, scenes }, cell, open) {
  const [, , total, , shares] = cells[cell];
  /** @param {string} text */
  const size = (text) => Math.abs(numberIn(text));
  const largest = Math.max(...shares.map(([, amount]) => size(amount)));

  /** @param {Share} share @returns {Child[]} */
  const heading = ([title, amount]) => {
    const bar = html("i", { class: numberIn(amount) < 0 ? "negative" : "positive" });
    bar.style.width = `${Math.min(100, (100 * size(amount)) / (largest || 1))}%`;
    return [html("span", {}, titles[title]), html("b", {}, amount), bar];
  };
  /** @param {CellIndex | string} nearer @param {string} slope */
  const working = (nearer, slope) => {
    if (typeof nearer === "string") {
      const isHere = scenes.some(({ nodes }) => nodes.some(({ name }) => name === nearer));
      return [`= ${slope} · `, isHere ? link(nearer, () => open(nearer)) : nearer, ".grad"];
    }
    const [name, , grad] = cells[nearer];
    const upstream = grad.startsWith("−") ? `(${grad})` : grad;
    return [
      `= ${slope} · `,
      link(name, () => open(nearer)),
      ".grad ",
      html("span", {}, `= ${slope} · ${upstream}`),
    ];
  };
  /** @param {Share} share @returns {HTMLElement} */
  const item = (share) => {
    if (share.length === 4) {
      const [, , nearer, slope] = share;
      const line = html("p", { class: "working" }, working(nearer, slope));
      return html("li", {}, html("p", { class: "share" }, heading(share)), line);
    }
    const [, , parts] = share;
    if (!parts.length) return html("li", {}, html("p", { class: "share" }, heading(share)));
    const summary = html("summary", { class: "share" }, heading(share));
    return html("li", {}, html("details", {}, summary, html("ul", {}, parts.map(item))));
  };
  return [
    html("ul", { class: "shares" }, shares.map(item)),
    html("p", { class: "total" }, `in all, ${total}`),
  ];
}
