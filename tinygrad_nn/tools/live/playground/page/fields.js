// The settings' controls. Each shows what Python says is in use, unless it is in the user's hand.

class Fields {
  all = [
    ...find("#playground").querySelectorAll("input"),
    ...find("#playground").querySelectorAll("select"),
  ].filter((field) => field.name);
  /** @type {Map<string, string>} The settings in use. */
  values = new Map();

  /**
   * @param {(name: string, value: string | number) => void} set
   * @param {(name: string, cause: string) => void} refuse
   */
  constructor(set, refuse) {
    this.set = set;
    for (const field of this.all) {
      const putBack = () => {
        field.classList.remove("unsent");
        field.value = this.values.get(field.name) ?? "";
      };
      field.addEventListener("input", () => field.classList.add("unsent"));
      field.addEventListener("blur", () => field.matches(".unsent") && putBack());
      field.addEventListener("keydown", (event) => {
        if (event instanceof KeyboardEvent && event.key === "Escape") putBack();
      });
      field.addEventListener("change", () => {
        field.classList.remove("unsent");
        if (!field.matches(".number")) return set(field.name, field.value);
        const typed = NumberReader.read(field.value);
        if (typeof typed !== "string") return set(field.name, typed.number);
        putBack();
        refuse(field.name, typed);
      });
    }
  }

  /** @param {string} name */
  labelOf(name) {
    const label = this.all.find((field) => field.name === name)?.closest("label");
    return label?.firstChild?.textContent?.trim() ?? "That setting";
  }

  /** @param {SetUp} setUp */
  offer({ locked, choices, previews }) {
    if (find("#previews").childElementCount) return; // they are the same for every run
    for (const [name, options] of Object.entries(choices)) {
      find(`[name=${name}]`).replaceChildren(...options.map((option) => new Option(option)));
    }
    for (const name of locked) find(`[data-setting=${name}]`).hidden = true;
    const buttons = Object.entries(previews).map(([value, [X, y]]) =>
      html("button", { value, onclick: () => this.set("data", value) }, preview(X, y), value),
    );
    find("#previews").replaceChildren(...buttons);
  }

  /** @param {Settings} settings @param {(name: string) => boolean} isOnItsWay */
  show(settings, isOnItsWay) {
    this.values = new Map(Object.entries(settings).map(([name, value]) => [name, String(value)]));
    findInput("[name=noise]").max = String(Math.max(0.3, settings.noise));
    setText(find("#noise"), String(settings.noise));
    for (const field of this.all) {
      const value = this.values.get(field.name) ?? "";
      const isInHand = field.matches(".unsent") || isOnItsWay(field.name);
      if (!isInHand && field.value !== value) field.value = value;
    }
    for (const button of find("#previews").querySelectorAll("button")) {
      setAttribute(button, "aria-pressed", String(button.value === settings.data));
    }
  }
}

/**
 * A data set's picture on its button: two inputs and a class, or one input and a height.
 * @param {number[][]} X
 * @param {number[]} y
 */
function preview(X, y) {
  const dots = X.map((row, i) => {
    const [across, up, shade] = row.length > 1 ? [...row, y[i] - 0.5] : [...row, y[i], 1];
    const fill = `rgb(${colourOf(shade)})`;
    return svg("circle", { cx: 27 + 24 * across, cy: 27 - 24 * up, r: 1.7, fill });
  });
  return svg("svg", { viewBox: "0 0 54 54" }, dots);
}
