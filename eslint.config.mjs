// A page's scripts share their names, so tests/javascript/check_pages.py lints them joined.

import js from "@eslint/js";

// Only those that are used. With all of the browser's, a slip such as `name` or `top` would pass.
const BROWSER = `
  addEventListener Blob clearTimeout document Element Event fetch HTMLCanvasElement HTMLElement
  HTMLInputElement HTMLLabelElement HTMLSelectElement ImageData KeyboardEvent location matchMedia
  MutationObserver Option removeEventListener ResizeObserver setTimeout SVGElement URL window`;
const globals = Object.fromEntries(BROWSER.match(/\w+/g).map((name) => [name, "readonly"]));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals },
    rules: { eqeqeq: "error", "no-unused-expressions": "error", "prefer-const": "error" },
  },
];
