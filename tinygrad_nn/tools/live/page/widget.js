// The notebook's end of a live page: it carries the frame's requests to Python, and replies back.

/**
 * The part of anywidget's model that is used here.
 * @typedef {object} WidgetModel
 * @property {(name: "frame" | "key") => string} get
 * @property {(request: Addressed | Keep) => void} send
 * @property {(event: "msg:custom", listener: (message: WidgetMessage | Kept) => void) => void} on
 * @property {WidgetModel["on"]} off
 * @property {{ context?: { model: { cells?: Iterable<{ outputs?: Outputs }> } } }} [widget_manager]
 */

/**
 * A cell's outputs in JupyterLab.
 * @typedef {{ length: number, get(index: number): Output }} Outputs
 * @typedef {{ metadata: Record<string, unknown>, setData(output: { data: object }): void }} Output
 */

const REST_MS = 400; // after a change, before it is recorded
const MOST_UNRECORDED_MS = 10_000; // while changes keep coming

/**
 * Python updates the recording too, but that does not reach a JupyterLab that has been reloaded.
 * @param {WidgetModel} model
 * @param {string} recording
 */
function writeIntoNotebook(model, recording) {
  for (const { outputs } of model.widget_manager?.context?.model.cells ?? []) {
    for (let i = 0; outputs && i < outputs.length; i++) {
      const output = outputs.get(i);
      if (output.metadata.tinygrad_nn !== model.get("key")) continue;
      output.setData({ data: { "text/html": recording } });
    }
  }
}

/** @param {{ model: WidgetModel, el: HTMLElement }} widget */
function render({ model, el }) {
  const holder = el.appendChild(document.createElement("div"));
  holder.className = `live-${model.get("key")}`;
  holder.append(document.createRange().createContextualFragment(model.get("frame")));
  const frame = holder.querySelector("iframe");
  /** @param {WidgetMessage} message */
  const tellFrame = (message) => frame?.contentWindow?.postMessage(message, "*");

  /** @type {number | undefined} */
  let keepTimer;
  let unrecordedSince = 0; // a time, or 0 if the recording is up to date
  const keep = () => {
    unrecordedSince = 0;
    model.send({ do: "keep" });
  };
  const keepAtRest = () => {
    clearTimeout(keepTimer);
    if (Date.now() - unrecordedSince > MOST_UNRECORDED_MS) keep();
    else keepTimer = setTimeout(keep, REST_MS);
  };

  /** @param {MessageEvent} event */
  const ask = ({ source, data }) => {
    if (source !== frame?.contentWindow || !data?.do) return;
    clearTimeout(keepTimer);
    if (!["open", "ping"].includes(data.do)) unrecordedSince ||= Date.now();
    try {
      model.send(data);
    } catch {
      // JupyterLab throws once the widget's kernel is gone.
      tellFrame({ tab: data.tab, number: data.number, reply: null });
    }
  };
  /** @param {WidgetMessage | Kept} message */
  const hear = (message) => {
    holder.classList.add("answered");
    if ("recording" in message) writeIntoNotebook(model, message.recording);
    else tellFrame(message);
    if (unrecordedSince && model.get("key")) keepAtRest();
  };
  addEventListener("message", ask);
  model.on("msg:custom", hear);
  return () => {
    removeEventListener("message", ask);
    model.off("msg:custom", hear);
  };
}

export default { render };
