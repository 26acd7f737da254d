// A page's scripts share their names, so tests/javascript/check_pages.py lints them joined.

import js from "@eslint/js";

// Only those that are used. With all of the browser's, a slip such as `name` or `top` would pass.
const BROWSER = `
  addEventListener Blob clearTimeout document Element Event fetch HTMLCanvasElement HTMLElement
  HTMLInputElement HTMLLabelElement HTMLSelectElement ImageData KeyboardEvent location matchMedia
  MutationObserver Option removeEventListener ResizeObserver setTimeout SVGElement URL window`;
const SITE = `
  AbortController atob BUILD caches CompressionStream confirm DecompressionStream FileReader history
  HTMLDialogElement HTMLProgressElement HTMLTemplateElement navigator postMessage prompt Request
  requestAnimationFrame Response TextDecoder TransformStream WebAssembly Worker`;
const globals = (names) => Object.fromEntries(names.match(/\w+/g).map((x) => [x, "readonly"]));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals(BROWSER) },
    rules: { eqeqeq: "error", "no-unused-expressions": "error", "prefer-const": "error" },
  },
  { files: ["demos/site/**"], languageOptions: { globals: globals(SITE) } },
];
