// The service worker. It keeps one whole build, for when there is no network.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (globalThis));
const { scope } = worker.registration;
const PREFIX = `tinygrad_nn ${scope} `; // a host may have several sites
const CACHE = PREFIX + BUILD.version;
const PATIENCE_MS = 3000; // with a network that is there but does not answer

/** A pack's name changes with its contents, so a whole copy from any cache will do. */
async function keepBuild() {
  const cache = await caches.open(CACHE);
  for (const { path, integrity } of Object.values(BUILD.packs)) {
    const kept = await caches.match(path);
    await (kept ? cache.put(path, kept) : cache.add(new Request(path, { integrity })));
  }
  await cache.addAll(BUILD.pages.map((path) => new Request(path, { cache: "no-cache" })));
  await worker.skipWaiting();
}

async function dropOtherBuilds() {
  const others = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(others.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** The server comes first, so that a new build shows at once. @param {string} path */
async function pageAt(path) {
  const kept = await caches.match(path, { cacheName: CACHE });
  const fetched = fetch(path, { cache: "no-cache" });
  if (!kept) return fetched;
  const fresh = fetched.then((response) => (response.ok ? response : kept)).catch(() => kept);
  return Promise.race([fresh, new Promise((done) => setTimeout(done, PATIENCE_MS, kept))]);
}

/** @param {Request} request */
const packAt = async (request) => (await caches.match(request)) ?? fetch(request);

worker.addEventListener("install", (event) => event.waitUntil(keepBuild()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOtherBuilds()));
worker.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const path = (origin + pathname).replace(scope, "./").replace("/index.html", "/");
  if (BUILD.pages.includes(path)) event.respondWith(pageAt(path));
  else if (path.startsWith("./packs/")) event.respondWith(packAt(event.request));
});
