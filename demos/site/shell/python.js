// The page's end of Python. One Python serves the site's own pages. The learner's code gets a new
// one for each run, as it would in a terminal, so nothing that it does or breaks can last.

import { wordsOf } from "./dom.js";
import { downloadPacks } from "./loading.js";

class Python {
  /** @type {{ resolve: (reply: any) => void, reject: (error: unknown) => void }[]} In order. */
  unanswered = [];
  /** @type {(news: News) => void} */
  onNews = () => {};
  /** @type {unknown} Why it has ended, if it has. */
  ending;

  /** @param {Packs} packs */
  constructor(packs) {
    // A worker from a blob is held to the page's security policy, so it can reach no other host.
    const script = new Blob([packs["worker.js"]], { type: "text/javascript" });
    this.address = URL.createObjectURL(script);
    this.worker = new Worker(this.address, { type: "module" });
    this.worker.onerror = ({ message }) => this.end(new Error(`Python stopped: ${message}`));
    this.worker.onmessage = (/** @type {MessageEvent<FromWorker>} */ { data }) => {
      if ("crash" in data) this.end(new Error(data.crash));
      else if ("reply" in data) this.unanswered.shift()?.resolve(data.reply);
      else this.onNews(data);
    };
  }

  /** @param {ToWorker} message @returns {Promise<any>} */
  async send(message) {
    if (this.ending) throw this.ending;
    this.worker.postMessage(message);
    const reply = await new Promise((resolve, reject) => this.unanswered.push({ resolve, reject }));
    if ("error" in reply) throw new Error(reply.error);
    return reply;
  }

  /** @param {unknown} why */
  end(why) {
    this.ending = why;
    this.worker.terminate();
    URL.revokeObjectURL(this.address);
    for (const { reject } of this.unanswered.splice(0)) reject(why);
  }
}

/** @type {Python | undefined} It serves the pages, once it has started. */
let first;

async function startFirst() {
  try {
    const packs = await downloadPacks();
    const python = new Python(packs);
    /** @type {{ snapshot: Uint8Array }} */
    const { snapshot } = await python.send({ packs, snapshot: undefined });
    first = python;
    return { python, packs, snapshot };
  } catch (cause) {
    const isFile = location.protocol === "file:";
    const advice = isFile ? "It needs a web server" : "Check the connection, and reload the page";
    throw new Error(`Python could not be loaded (${wordsOf(cause)}). ${advice}.`, { cause });
  }
}

export const started = startFirst();

async function startAnother() {
  const { packs, snapshot } = await started;
  const python = new Python(packs);
  await python.send({ packs, snapshot });
  return python;
}

/** @type {Promise<Python> | undefined} */
let spare;

/** So that Run need not wait for a Python to start. */
export function warmUp() {
  spare ??= startAnother();
  spare.catch(() => {}); // whoever takes it is told
  return spare;
}

/**
 * @template {keyof Exchanges} Do
 * @param {Do} action
 * @param {Exchanges[Do][0]} request
 * @returns {Promise<Exchanges[Do][1]>}
 */
export async function ask(action, request) {
  return (first ?? (await started).python).send({ do: action, ...request });
}

/**
 * Ask a Python that serves this one request.
 * @template {"run" | "check"} Do
 * @param {Do} action
 * @param {Exchanges[Do][0]} request
 * @param {AbortSignal} signal
 * @param {(news: News) => void} onNews
 * @returns {Promise<Exchanges[Do][1]>}
 */
export async function askAfresh(action, request, signal, onNews = () => {}) {
  const taken = warmUp();
  spare = undefined;
  /** @type {Promise<never>} */
  const stopped = new Promise((_, reject) => (signal.onabort = () => reject(signal.reason)));
  try {
    const python = await Promise.race([taken, stopped]);
    python.onNews = (news) => signal.aborted || onNews(news);
    warmUp();
    return await Promise.race([python.send({ do: action, ...request }), stopped]);
  } finally {
    taken.then((python) => python.end(new Error("Python has ended."))).catch(() => {});
  }
}
