// Keeps the address and the activities in step. The address is always a link to what is shown.
//
// What an activity shows is a piece of work, and a link begins a new one. Each entry in the
// browser's history names its piece, and the tab keeps every piece as it last was. So neither Back
// nor a reload loses anything.

import { find, notify, reporting, wordsOf } from "./dom.js";
import { tellFrames } from "./frames.js";
import { hashOf, linkIn, partsOf } from "./links.js";
import { Store } from "./store.js";

const RELINK_MS = 500; // browsers limit how often an address may change
const places = new Store("sessionStorage", "piece");
const latestPieces = new Store("sessionStorage", "door"); // the name that open tabs have stored

export class Address {
  name = "home";
  /** @type {Record<string, string>} The piece that each activity shows. */
  shown = {};
  /** @type {number | undefined} */
  timer;

  /** @param {Record<string, Activity>} activities */
  constructor(activities) {
    this.activities = activities;
    const follow = reporting(() => this.follow());
    addEventListener("popstate", follow);
    for (const name of Object.keys(activities)) {
      find(`#${name}`).addEventListener("relink", () => this.keep(name));
    }
    follow();
  }

  get activity() {
    return this.activities[this.name];
  }

  async follow() {
    const { activity, packed } = partsOf(location.hash);
    const isKnown = Object.hasOwn(this.activities, activity);
    const name = isKnown ? activity : "home";
    this.enter(name);
    notify(
      isKnown || !activity ? "" : "This link cannot be opened: it leads to no part of the site.",
    );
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
    const [activity, before, place] = [this.activities[name], this.shown[name], places.get(piece)];
    if (name === this.name) history.replaceState({ ...history.state, piece }, "");
    try {
      const link = place ? JSON.parse(place) : packed ? await linkIn(packed) : null;
      this.shown[name] = piece;
      latestPieces.set(name, piece);
      const opening = activity.open(piece === before ? null : link);
      this.keep(name); // at once, as the activity may have to wait for Python
      await opening;
    } catch (error) {
      this.shown[name] = before;
      places.remove(piece);
      throw error;
    }
  }

  /** The other activities keep their size and their state, out of sight. @param {string} name */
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
    find("#save").hidden = !this.activity.recording;
  }

  /** @param {string} name */
  keep(name) {
    const [activity, piece] = [this.activities[name], this.shown[name]];
    if (piece) places.set(piece, JSON.stringify(activity.place?.() ?? activity.link()));
    this.timer ??= setTimeout(() => this.relink(), RELINK_MS);
  }

  async relink() {
    this.timer = undefined;
    const [name, link, before] = [this.name, this.activity.link(), location.hash];
    if (!link || history.state?.piece !== this.shown[name]) return;
    const hash = await hashOf(name, link).catch(() => `#${name}`);
    if (location.hash === before) history.replaceState(history.state, "", hash);
  }

  async current() {
    return new URL(await hashOf(this.name, this.activity.link()), location.href).href;
  }
}
