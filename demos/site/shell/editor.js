// CodeMirror, set up for Python in the site's colours.

import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState, Prec, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, WidgetType } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import { element } from "./dom.js";

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--active)" },
  { tag: tags.number, color: "var(--positive)" },
  { tag: tags.string, color: "var(--negative)" },
  { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
  { tag: tags.function(tags.definition(tags.variableName)), fontWeight: "700" },
]);

class Complaint extends WidgetType {
  /** @param {string} message */
  constructor(message) {
    super();
    this.message = message;
  }

  toDOM() {
    return element("div", { className: "complaint" }, this.message);
  }
}

/** @type {import("@codemirror/state").StateEffectType<import("@codemirror/view").DecorationSet>} */
const setMarks = StateEffect.define();
/** An error's marks last until the next edit or run. */
const marks = StateField.define({
  create: () => Decoration.none,
  update: (old, { effects, docChanged }) =>
    effects.find((effect) => effect.is(setMarks))?.value ?? (docChanged ? Decoration.none : old),
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  /** @type {string | undefined} Of the file that shows, if that is the learner's. */
  ownName;
  /** @type {Map<string | undefined, EditorState>} */
  states = new Map();

  /** @param {HTMLElement} parent @param {() => void} onEdit @param {() => void} onRun */
  constructor(parent, onEdit, onRun) {
    const run = () => (onRun(), true);
    this.extensions = [
      Prec.high(keymap.of(["Mod-Enter", "Shift-Enter"].map((key) => ({ key, run })))),
      basicSetup,
      keymap.of([indentWithTab]),
      python(),
      indentUnit.of("    "),
      syntaxHighlighting(COLOURS),
      marks,
      EditorView.contentAttributes.of({ "aria-label": "Python code" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onEdit()),
    ];
    this.view = new EditorView({ parent, state: this.stateFor("") });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /**
   * This is no edit. The learner's own files keep their history for Undo while another shows.
   * @param {string} doc
   * @param {string | undefined} ownName
   */
  show(doc, ownName) {
    if (ownName === this.ownName && doc === this.text) return;
    if (this.ownName) this.states.set(this.ownName, this.view.state);
    this.ownName = ownName;
    const state = this.states.get(ownName) ?? this.stateFor(doc);
    const changes = { from: 0, to: state.doc.length, insert: doc };
    this.view.setState(state.doc.toString() === doc ? state : state.update({ changes }).state);
  }

  /** @param {string} doc */
  stateFor(doc) {
    return EditorState.create({ doc, extensions: this.extensions });
  }

  /** The first comes into view. @param {Fault[]} faults */
  markErrors(faults) {
    const { doc } = this.view.state;
    const ranges = faults.flatMap(({ line, message }) => {
      if (!line) return [];
      const { from, to } = doc.line(Math.min(line, doc.lines));
      const widget = new Complaint(message);
      return [
        Decoration.line({ class: "failed" }).range(from),
        Decoration.widget({ widget, block: true, side: 1 }).range(to),
      ];
    });
    const scroll = ranges.length
      ? [EditorView.scrollIntoView(ranges[0].from, { y: "center" })]
      : [];
    this.view.dispatch({ effects: [setMarks.of(Decoration.set(ranges, true)), ...scroll] });
  }
}
