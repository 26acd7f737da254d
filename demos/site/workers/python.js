// Python, off the page's thread. It answers one message at a time, and makes no request itself.

import { instance as startViz } from "@viz-js/viz";
import { loadPyodide } from "pyodide";
// @ts-expect-error It has no types.
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { limitMemory, limitStack, memory } from "./limits.js";

// More messages than these would freeze the page.
const [MOST_AT_ONCE, MOST_A_MILLISECOND] = [2000, 0.4];
const MOST_UNSENT = 200_000; // characters

/** @param {FromWorker} message */
const send = (message) => postMessage(message);

/** What the script prints, sent on at once unless it floods. */
class Printer {
  decoder = new TextDecoder();
  unsent = "";
  allowance = MOST_AT_ONCE;
  lastWritten = 0;

  /** @param {Uint8Array} bytes */
  write = (bytes) => {
    this.unsent += this.decoder.decode(bytes, { stream: true });
    if (this.unsent.length > 2 * MOST_UNSENT) this.unsent = this.unsent.slice(-MOST_UNSENT);
    const earned = (Date.now() - this.lastWritten) * MOST_A_MILLISECOND;
    this.allowance = Math.min(MOST_AT_ONCE, this.allowance + earned);
    this.lastWritten = Date.now();
    if (this.allowance >= 1) this.flush();
    return bytes.length;
  };

  flush() {
    if (this.unsent) send({ printed: this.unsent.slice(-MOST_UNSENT) });
    this.unsent = "";
    this.allowance--;
  }
}

const printer = new Printer();
/** @type {(request: string, tell: (page: string) => void) => string} */
let answer;

/**
 * The first Python does the imports, and gives a copy of its memory, from which the others start.
 * @param {Packs} packs
 * @param {Uint8Array | undefined} snapshot
 */
async function start(packs, snapshot) {
  limitMemory();
  globalThis.fetch = async (address) => {
    const name = /** @type {keyof Packs} */ (String(address).split("/").at(-1));
    return new Response(packs[name], { headers: { "Content-Type": "application/wasm" } });
  };
  const viz = startViz();
  const pyodide = await loadPyodide({
    indexURL: `${location.origin}/`,
    createPyodideModule,
    lockFileContents: await packs["pyodide-lock.json"].text(),
    jsglobals: {},
    env: { PYTHONUNBUFFERED: "1" },
    _makeSnapshot: !snapshot,
    _loadSnapshot: snapshot,
  });
  const packages = await packs["packages.zip"].arrayBuffer();
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  pyodide.unpackArchive(packages, "zip", { extractDir });
  pyodide.runPython("import backend");
  const made = snapshot ? undefined : pyodide.makeMemorySnapshot();

  pyodide.runPython("import random; random.seed()"); // or every run would draw the same numbers
  pyodide.registerJsModule("viz_js", await viz);
  pyodide.setStdin({ stdin: () => null });
  pyodide.setStdout({ write: printer.write });
  pyodide.setStderr({ write: printer.write });
  limitStack(pyodide);
  answer = pyodide.pyimport("backend").answer;
  // Free the name, as the learner may have a backend.py to import.
  pyodide.runPython("import sys; del sys.modules['backend']");
  return { snapshot: made };
}

/** @param {unknown} error */
function causeOf(error) {
  if (memory.hasRunOut) return "Python ran out of memory. Look for what keeps growing.";
  const words = String(error).trim().split("\n").at(-1);
  const isTooDeep = /call stack|recursion/i.test(String(words));
  return isTooDeep ? "Python stopped, as its calls went too deep." : `Python stopped: ${words}`;
}

/** @param {SiteRequest} request */
function reply(request) {
  try {
    const found = JSON.parse(answer(JSON.stringify(request), (page) => send({ page })));
    if (found.error && memory.hasRunOut) throw new Error(found.error); // no room was left to explain
    return found;
  } finally {
    printer.flush();
  }
}

addEventListener("message", async (/** @type {MessageEvent<ToWorker>} */ { data }) => {
  try {
    send({ reply: "packs" in data ? await start(data.packs, data.snapshot) : reply(data) });
  } catch (error) {
    send({ crash: causeOf(error) });
  }
});
