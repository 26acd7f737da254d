// The player's buttons and keys.

/**
 * What each control does to a scene. A button has its action's name as its id.
 * @type {Record<string, (player: Player) => void>}
 */
const ACTIONS = {
  back: (player) => player.go((timeline) => timeline.move(-1, findInput("#skip").checked)),
  next: (player) => player.go((timeline) => timeline.move(1, findInput("#skip").checked)),
  into(player) {
    const unit = player.stage.network?.unitOf.get(player.selected);
    player.go((timeline) => timeline.into(unit));
  },
  out(player) {
    if (!player.stage.quiz) player.go((timeline) => timeline.out());
  },
  "to-backward"(player) {
    const first = player.timeline.frames.findIndex((frame) => "input" in frame);
    player.go((timeline) => timeline.reach(first));
  },
  first: (player) => player.go((timeline) => timeline.goTo(0)),
  last: (player) => player.go((timeline) => timeline.goTo(Infinity)),
  close: (player) => player.select(undefined),
  play: (player) => (player.timer ? player.pause() : player.play()),
  "zoom-in": (player) => player.camera.zoom(1.3),
  "zoom-out": (player) => player.camera.zoom(1 / 1.3),
  fit: (player) => player.fit(),
  follow(player) {
    player.follow(!player.following);
    player.show();
  },
};

/** @type {Record<string, string>} */
const KEYS = {
  ArrowLeft: "back",
  ArrowRight: "next",
  ArrowDown: "into",
  ArrowUp: "out",
  Home: "first",
  End: "last",
  " ": "play",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "fit",
  f: "follow",
  b: "to-backward",
};

/** @type {Record<string, [dx: number, dy: number]>} With Shift. */
const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

/** @param {string} action */
function act(action) {
  if (!program?.handles(action, player) && player) ACTIONS[action](player);
}

/** A scene's own nodes come first. Afterwards the keys step again. */
function search() {
  const input = findInput("#search");
  const name = input.value.trim();
  if (!name) return;
  const isFound = (isInScene() && player?.search(name)) || program?.search(name);
  input.setCustomValidity(
    isFound
      ? ""
      : "No node on this page has that name. A Value that the pass does not use has a gradient of 0.",
  );
  input.reportValidity();
  if (isFound) find("#close").focus({ preventScroll: true });
}

const isInScene = () => !program || program.isInScene;

function connectControls() {
  for (const action of Object.keys(ACTIONS)) {
    document.querySelector(`button#${action}`)?.addEventListener("click", () => act(action));
  }
  const [scrub, row] = [findInput("#scrub"), findSelect("#row")];
  scrub.addEventListener("input", () => {
    if (isInScene()) player?.go((timeline) => timeline.goTo(scrub.valueAsNumber));
    else program?.scrub(scrub.valueAsNumber);
  });
  row.addEventListener("change", () => player?.load(player.stage.data, Number(row.value)));
  find("#search").addEventListener("input", (event) => {
    findInput("#search").setCustomValidity("");
    if (!("inputType" in event) || event.inputType === "insertReplacementText") search();
  });
  find("#search").addEventListener("focus", () => {
    const named = (isInScene() ? player?.timeline.nodes : program?.program.arrays) ?? [];
    const names = new Set(named.map(({ name }) => name));
    find("#names").replaceChildren(...[...names].map((name) => new Option(name)));
  });
  find("#question button").addEventListener("click", () => player?.answer());
  const answer = findInput("#question input");
  answer.addEventListener("input", () => player?.stage.quiz?.keepDraft(answer.value));
  addEventListener("storage", () => player?.stage.quiz && player.reload()); // from another tab
  findSvg("#graph").addEventListener("focusin", ({ target }) => {
    if (target instanceof SVGElement && target.matches("[data-node]:focus-visible")) {
      player?.reveal(player.timeline.nodes[Number(target.dataset.node)]);
    }
  });
  new ResizeObserver(() => isInScene() && player?.resized()).observe(find("main"));
}

/** @param {EventTarget | null} target @param {string} key */
function takesKeys(target, key) {
  if (!(target instanceof Element)) return false;
  const typedInto = "input:not(#scrub), select, textarea, .controls *";
  return target.matches(typedInto) || (key === " " && target.matches("summary"));
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const { target, shiftKey } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
  const isClickable = target.matches("[role=button], [role=link]");

  if (key === "Escape" && (isInScene() ? player?.selected : program?.subject)) act("close");
  else if (key === "Escape" && target.matches("#search")) find("#next").focus();
  else if (key === "Escape") tellNotebook("leave");
  else if (key === "Enter" && shiftKey) tellNotebook("run");
  else if (key === "Enter" && target.matches("#question input")) player?.answer();
  else if (key === "Enter" && target.matches("#search")) search();
  else if (key === "Enter" && isClickable) target.dispatchEvent(new Event("click"));
  else if (takesKeys(target, key) || find("#player").hidden) return;
  else if (shiftKey && key in PANS) player?.camera.pan(...PANS[key]);
  else if (key === "/") find("#search").focus();
  else if (key in KEYS) act(KEYS[key]);
  else return;
  event.preventDefault();
}

/**
 * Firefox presses a button when Space comes up, whatever became of its going down.
 * @param {KeyboardEvent} event
 */
function onKeyUp(event) {
  if (event.key === " " && !takesKeys(event.target, event.key)) event.preventDefault();
}
