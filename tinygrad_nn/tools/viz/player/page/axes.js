// Plots with scales: an axis, and its round numbers.

const AXIS_TEXT = "fill: var(--faint); stroke: none; font-size: 11px";

/** Places the numbers from `low` to `high` between two pixels. */
class Axis {
  /** @param {[low: number, high: number]} range @param {[from: number, to: number]} pixels */
  constructor([low, high], [from, to], { logarithmic = false, whole = false } = {}) {
    this.low = low;
    this.high = high;
    this.from = from;
    this.to = to;
    this.logarithmic = logarithmic;
    this.whole = whole;
  }

  /** @param {number} number */
  place(number) {
    const given = [number, this.low, this.high];
    const [x, low, high] = this.logarithmic ? given.map(Math.log10) : given;
    const share = high > low ? (x - low) / (high - low) : 0.5;
    return this.from + share * (this.to - this.from);
  }

  /** @param {number} gap The fewest pixels between two of them, where there is room. */
  ticks(gap) {
    const most = Math.max(3, Math.abs(this.to - this.from) / gap);
    const powers = this.logarithmic ? this.powerTicks(most) : [];
    let ticks = powers.length > 1 ? powers : this.evenTicks(most);
    if (ticks.length < 2) ticks = this.evenTicks(2 * most); // one number is no scale
    return ticks.map((tick) => ({ at: this.place(tick), text: tickText(tick) }));
  }

  /** Such as 0.01, 0.1, 1, or over a short range 0.1, 0.2, 0.5. @param {number} most */
  powerTicks(most) {
    const decades = Math.log10(this.high) - Math.log10(this.low);
    const stride = Math.max(1, Math.ceil(decades / most));
    const factors = decades < 2 ? [1, 2, 5] : [1];
    const ticks = [];
    for (let power = Math.floor(Math.log10(this.high)); power >= -323; power -= stride) {
      ticks.push(...factors.map((factor) => Number(`${factor}e${power}`)));
      if (10 ** power < this.low) break;
    }
    return ticks.filter((tick) => this.low <= tick && tick <= this.high);
  }

  /** Such as 0, 20, 40. @param {number} most */
  evenTicks(most) {
    const least = Math.max(this.high / most - this.low / most, this.whole ? 1 : 0);
    if (least <= 1e-9 * Math.abs(this.high)) return [Number(this.high.toPrecision(4))];
    const power = 10 ** Math.floor(Math.log10(least));
    const stride = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const [first, last] = [Math.ceil(this.low / stride), Math.floor(this.high / stride)];
    return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * stride);
  }
}

/** @param {number} tick */
function tickText(tick) {
  const round = Number(tick.toPrecision(12));
  const isPlain = round === 0 || (0.001 <= Math.abs(round) && Math.abs(round) < 1e5);
  return (isPlain ? String(round) : round.toExponential()).replace("+", "").replaceAll("-", "−");
}

/** @param {number} x @param {number} y @param {string} anchor @param {string} text */
function axisText(x, y, anchor, text) {
  return svg("text", { x, y, "text-anchor": anchor, style: AXIS_TEXT }, text);
}

/** Lines across a plot, with their numbers on its left. @param {Axis} across @param {Axis} up */
function leftScale(across, up) {
  const style = "stroke: var(--neutral); stroke-opacity: 0.3; stroke-width: 1";
  return svg(
    "g",
    { class: "left-scale" },
    ...up
      .ticks(20)
      .map(({ at, text }) => [
        svg("path", { d: `M${across.from},${at}H${across.to}`, style }),
        axisText(across.from - 5, at + 4, "end", text),
      ]),
  );
}

/** Numbers under a plot. @param {Axis} across @param {Axis} up */
function bottomScale(across, up) {
  const style = "stroke: var(--neutral); stroke-width: 1";
  return svg(
    "g",
    { class: "bottom-scale" },
    ...across
      .ticks(46)
      .map(({ at, text }) => [
        svg("path", { d: `M${at},${up.from}v4`, style }),
        axisText(at, up.from + 15, "middle", text),
      ]),
  );
}
