// A link is #activity, or #activity/contents. The contents are JSON, compressed, in base 64 for
// addresses. No server sees what follows the #, and the compression's checksum shows a link that
// was cut.

import { fromBase64, through, toBase64 } from "./bytes.js";

const MOST_CHARACTERS = 32_000;
const LIMIT = `a link holds at most ${MOST_CHARACTERS.toLocaleString("en")} characters`;

/** @param {string} activity @param {Link | null} link */
export async function hashOf(activity, link) {
  if (!link) return `#${activity}`;
  const json = new Blob([JSON.stringify(link)]).stream();
  const base64 = await toBase64(await through(json, new CompressionStream("deflate")));
  const packed = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (packed.length <= MOST_CHARACTERS) return `#${activity}/${packed}`;
  throw new Error(`This is too long for a link: ${LIMIT}. Download the file, and send that.`);
}

/**
 * Mail may have broken it into lines, and put a full stop or more after it.
 * @param {string} hash
 */
export function partsOf(hash) {
  const plain = hash.replace(/%2F/gi, "/").replace(/%(20|0A|0D)/gi, "");
  const [, activity = "", packed = ""] = plain.match(/^#(\w*)(?:\/([\w-]*))?/) ?? [];
  return { activity, packed };
}

/** @param {string} packed @returns {Promise<Link>} */
export async function linkIn(packed) {
  if (packed.length > MOST_CHARACTERS) throw new Error(`it is too long, as ${LIMIT}`);
  try {
    const base64 = packed.replaceAll("-", "+").replaceAll("_", "/");
    const json = await through(fromBase64(base64).stream(), new DecompressionStream("deflate"));
    return { ...JSON.parse(await json.text()) };
  } catch {
    throw new Error("it was cut short or changed on its way. Ask for it again");
  }
}
