// Keeps the address and the doors in step. The address is always a link to what its door shows.

import { find, notify, reporting, wordsOf } from "./dom.js";
import { tellFrames } from "./frames.js";
import { hashOf, linkIn, partsOf } from "./links.js";

const RELINK_MS = 500; // browsers limit how often an address may change
const WRITTEN_HERE = "written here"; // a reload or Back keeps this, and a link from outside lacks it

export class Address {
  name = "home";
  /** @type {Set<string>} The doors that do not yet show what their address holds. */
  opening = new Set();
  /** @type {number | undefined} */
  timer;

  /** @param {Record<string, Door>} doors */
  constructor(doors) {
    this.doors = doors;
    const follow = reporting(() => this.follow());
    addEventListener("hashchange", follow);
    for (const event of ["relink", "input"]) addEventListener(event, () => this.relinkSoon());
    follow();
  }

  get door() {
    return this.doors[this.name];
  }

  async follow() {
    const { door: name, packed } = partsOf(location.hash);
    const isKnown = Object.hasOwn(this.doors, name);
    this.enter(isKnown ? name : "home");
    notify(isKnown || !name ? "" : "This link cannot be opened: it leads to no part of the site.");
    const isSent = isKnown && packed !== undefined && history.state !== WRITTEN_HERE;
    const { door } = this;
    this.opening.add(name);
    try {
      await door.open(isSent ? await linkIn(packed) : null);
    } catch (error) {
      if (!isSent) throw error;
      await door.open(null);
      notify(`This link cannot be opened: ${wordsOf(error)}.`);
    }
    this.opening.delete(name);
    this.relinkSoon();
  }

  /** The other doors keep their size and their state, out of sight. @param {string} name */
  enter(name) {
    this.name = name;
    for (const section of document.querySelectorAll("main > section")) {
      section.toggleAttribute("inert", section.id !== name);
      if (section.id !== name) tellFrames(section, "pause");
    }
    for (const tab of document.querySelectorAll("header a")) {
      tab.ariaCurrent = tab.getAttribute("href") === `#${name}` ? "page" : null;
    }
    document.title = `${find(`#${name}`).ariaLabel} · tinygrad_nn`;
    find("#save").hidden = !this.door.recording;
  }

  relinkSoon() {
    this.timer ??= setTimeout(async () => {
      this.timer = undefined;
      const { name, door } = this;
      const [link, before] = [door.link(), location.hash];
      if (!link || this.opening.has(name) || partsOf(before).door !== name) return;
      const hash = await hashOf(name, link).catch(() => `#${name}`);
      if (location.hash === before) history.replaceState(WRITTEN_HERE, "", hash);
    }, RELINK_MS);
  }

  async current() {
    return new URL(await hashOf(this.name, this.door.link()), location.href).href;
  }
}
