// What outlives a reload. Each item has its own key, so that two tabs do not undo each other's work.

export class Store {
  /** @type {Map<string, string>} What the browser would not keep. */
  unkept = new Map();

  /** @param {"localStorage" | "sessionStorage"} storage @param {string} name */
  constructor(storage, name) {
    this.storage = storage;
    this.prefix = `tinygrad_nn site ${name} `;
  }

  /** @returns {Record<string, string>} */
  all() {
    let kept = /** @type {[string, string][]} */ ([]);
    try {
      kept = Object.entries(window[this.storage]).filter(([key]) => key.startsWith(this.prefix));
    } catch {
      // A browser that blocks storage throws at any use of it.
    }
    const named = kept.map(([key, text]) => [key.slice(this.prefix.length), text]);
    return Object.fromEntries([...named, ...this.unkept]);
  }

  /** @param {string} name @returns {string | undefined} */
  get(name) {
    try {
      return this.unkept.get(name) ?? window[this.storage].getItem(this.prefix + name) ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** Gives whether it will outlive a reload. @param {string} name @param {string} text */
  set(name, text) {
    try {
      window[this.storage].setItem(this.prefix + name, text);
      this.unkept.delete(name);
    } catch {
      this.unkept.set(name, text);
    }
    return !this.unkept.has(name);
  }

  /** @param {string} name */
  remove(name) {
    this.unkept.delete(name);
    if (this.get(name) !== undefined) window[this.storage].removeItem(this.prefix + name);
  }
}

/** The learner's files, by name. */
export const ownFiles = new Store("localStorage", "file");
export const settings = new Store("localStorage", "setting");

addEventListener("beforeunload", (event) => ownFiles.unkept.size && event.preventDefault());
