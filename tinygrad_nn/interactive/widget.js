// The notebook's end of a live page: it carries the frame's requests to Python, and replies back.

/**
 * The part of anywidget's model that is used here.
 * @typedef {object} WidgetModel
 * @property {(name: "frame") => string} get
 * @property {(request: PageRequest) => void} send
 * @property {(event: "msg:custom", listener: (message: WidgetMessage) => void) => void} on
 * @property {WidgetModel["on"]} off
 */

/** @param {{ model: WidgetModel, el: HTMLElement }} widget */
function render({ model, el }) {
  el.append(document.createRange().createContextualFragment(model.get("frame")));
  const frame = el.querySelector("iframe");
  /** @param {MessageEvent} event */
  const ask = ({ source, data }) => {
    if (source === frame?.contentWindow && data?.do) model.send(data);
  };
  /** @param {WidgetMessage} message */
  const reply = (message) => frame?.contentWindow?.postMessage(message, "*");
  addEventListener("message", ask);
  model.on("msg:custom", reply);
  return () => {
    removeEventListener("message", ask);
    model.off("msg:custom", reply);
  };
}

export default { render };
