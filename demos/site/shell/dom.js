// Small tools for the site's page. All text goes in as text nodes, and never becomes markup.

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} kind
 */
export function findAs(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (found instanceof kind) return found;
  throw new TypeError(`${selector} is no ${kind.name}`);
}

/** @param {string} selector @param {ParentNode} parent */
export const find = (selector, parent = document) => findAs(parent, selector, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  element("a", { download: name, href: URL.createObjectURL(new Blob([text])) }).click();
}

/** @param {string} words With none, the notice goes. */
export function notify(words) {
  find("#notice p").textContent = words;
  find("#notice").hidden = !words;
}

/** Tell the address that this activity shows something else. @param {HTMLElement} section */
export const relink = (section) => section.dispatchEvent(new Event("relink"));

/** @param {unknown} error */
export const wordsOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A listener whose failure the user gets to read.
 * @template {unknown[]} Arguments
 * @param {(...given: Arguments) => unknown} action
 */
export function reporting(action) {
  return async (/** @type {Arguments} */ ...given) => {
    try {
      await action(...given);
    } catch (error) {
      notify(wordsOf(error));
    }
  };
}

/** @type {Contents} */
export const contents = JSON.parse(find("#contents").textContent);
