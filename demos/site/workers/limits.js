// A browser has less memory and stack than Python expects, and ends it without a word at either's
// end. With these limits, Python raises its usual errors first.

const MOST_MEMORY = 2 ** 30; // bytes
const WASM_PAGE = 2 ** 16;
// Python can see only its C variables' part of the stack. Chromium's ends when that has 200 kB.
const MOST_STACK = 160_000;
const STACK_TO_FREE_AN_OBJECT = 1024;
const PY_TP_DEALLOC = 52; // in Python's typeslots.h

export const memory = { hasRunOut: false };

/** Past the limit, Python raises MemoryError at the line that asked. */
export function limitMemory() {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (/** @type {number} */ pages) {
    memory.hasRunOut = this.buffer.byteLength + pages * WASM_PAGE > MOST_MEMORY;
    if (memory.hasRunOut) throw new RangeError("out of memory");
    return grow.call(this, pages);
  };
}

/** @param {import("pyodide").PyodideAPI} pyodide */
export function limitStack(pyodide) {
  const c = Reflect.get(pyodide, "_module"); // Python's C API
  const bottom = c.stackSave() - MOST_STACK;
  c._PyUnstable_ThreadState_SetStackProtection(c._PyThreadState_Get(), bottom, MOST_STACK);

  // Freeing a node frees its inputs, and so on down. Near the limit Python puts the rest off, but
  // these calls have so few C variables that it would not notice. So make each of them take more.
  const place = c._PyType_GetSlot(pyodide.runPython("id(type('Any', (), {}))"), PY_TP_DEALLOC);
  const free = c.wasmTable.get(place); // every class statement's objects share it
  const padded = (/** @type {number} */ object) => {
    const top = c.stackSave();
    c.stackRestore(top - STACK_TO_FREE_AN_OBJECT);
    free(object);
    c.stackRestore(top);
  };
  c.wasmTable.set(place, c.wasmTable.get(c.addFunction(padded, "vi")));
}
