// Keeps the address and the doors in step. The address is always a link to what its door shows.
//
// What a door shows is a piece of work, and a link begins a new one. Each entry in the browser's
// history names its piece, and the tab keeps every piece as it last was. So neither Back nor a
// reload loses anything.

import { find, notify, reporting, wordsOf } from "./dom.js";
import { tellFrames } from "./frames.js";
import { hashOf, linkIn, partsOf } from "./links.js";
import { Store } from "./store.js";

const RELINK_MS = 500; // browsers limit how often an address may change
const places = new Store("sessionStorage", "piece");
const latestPieces = new Store("sessionStorage", "door");

export class Address {
  name = "home";
  /** @type {Record<string, string>} The piece that each door shows. */
  shown = {};
  /** @type {number | undefined} */
  timer;

  /** @param {Record<string, Door>} doors */
  constructor(doors) {
    this.doors = doors;
    const follow = reporting(() => this.follow());
    addEventListener("popstate", follow);
    for (const name of Object.keys(doors)) {
      find(`#${name}`).addEventListener("relink", () => this.keep(name));
    }
    follow();
  }

  get door() {
    return this.doors[this.name];
  }

  async follow() {
    const { door, packed } = partsOf(location.hash);
    const isKnown = Object.hasOwn(this.doors, door);
    const name = isKnown ? door : "home";
    this.enter(name);
    notify(isKnown || !door ? "" : "This link cannot be opened: it leads to no part of the site.");
    const latest = latestPieces.get(name) ?? String(Math.random());
    const piece = history.state?.piece ?? (packed ? String(Math.random()) : latest);
    try {
      await this.open(name, piece, isKnown ? packed : "");
    } catch (error) {
      if (piece === latest) throw error;
      await this.open(name, latest, "");
      notify(`This link cannot be opened: ${wordsOf(error)}.`);
    }
  }

  /** @param {string} name @param {string} piece @param {string} packed */
  async open(name, piece, packed) {
    const [door, before, place] = [this.doors[name], this.shown[name], places.get(piece)];
    if (name === this.name) history.replaceState({ ...history.state, piece }, "");
    try {
      const link = place ? JSON.parse(place) : packed ? await linkIn(packed) : null;
      this.shown[name] = piece;
      latestPieces.set(name, piece);
      const opening = door.open(piece === before ? null : link);
      this.keep(name); // at once, as the door may have to wait for Python
      await opening;
    } catch (error) {
      this.shown[name] = before;
      places.remove(piece);
      throw error;
    }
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

  /** @param {string} name */
  keep(name) {
    const [door, piece] = [this.doors[name], this.shown[name]];
    if (piece) places.set(piece, JSON.stringify(door.place?.() ?? door.link()));
    this.timer ??= setTimeout(() => this.relink(), RELINK_MS);
  }

  async relink() {
    this.timer = undefined;
    const [name, link, before] = [this.name, this.door.link(), location.hash];
    if (!link || history.state?.piece !== this.shown[name]) return;
    const hash = await hashOf(name, link).catch(() => `#${name}`);
    if (location.hash === before) history.replaceState(history.state, "", hash);
  }

  async current() {
    return new URL(await hashOf(this.name, this.door.link()), location.href).href;
  }
}
