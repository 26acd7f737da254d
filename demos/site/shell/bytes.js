// Bytes, to and from the forms in which they travel.

/** @param {ReadableStream} stream @param {GenericTransformStream} change */
export const through = (stream, change) =>
  new Response(stream.pipeThrough(/** @type {TransformStream} */ (change))).blob();

/** @param {Blob} blob @returns {Promise<string>} */
export function toBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** @param {string} base64 */
export const fromBase64 = (base64, type = "") =>
  new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], { type });
