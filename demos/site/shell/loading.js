// Downloads Python behind the progress bar. Its files are compressed at the build, so that any
// server sends them small.

import { through } from "./bytes.js";
import { find, findAs } from "./dom.js";

const bar = findAs(document, "#loading progress", HTMLProgressElement);

/** @param {{ path: string }} pack */
async function unpacked({ path }) {
  const response = await fetch(path, { cache: "no-cache" }); // an old copy may be half uploaded
  if (!response.ok || !response.body) throw new Error(`${path} gave ${response.status}`);
  const counting = new TransformStream({
    transform(chunk, output) {
      bar.value += chunk.length;
      output.enqueue(chunk);
    },
  });
  return through(response.body.pipeThrough(counting), new DecompressionStream("gzip"));
}

/** @returns {Promise<Packs>} */
export async function downloadPacks() {
  const packs = Object.entries(BUILD.packs);
  const bytes = packs.reduce((sum, [, pack]) => sum + pack.bytes, 0);
  bar.max = bytes / 0.8; // the rest stands for starting it
  const found = await Promise.all(packs.map(async ([name, pack]) => [name, await unpacked(pack)]));
  find("#loading span").textContent = "Starting Python…";
  return Object.fromEntries(found);
}
