// The player's buttons and keys.

/**
 * What each button does, by its id.
 * @type {Record<string, (player: Player) => void>}
 */
const BUTTONS = {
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
  play: (player) => (player.timer ? player.pause() : player.play()),
  "zoom-in": (player) => player.camera.zoom(1.3),
  "zoom-out": (player) => player.camera.zoom(1 / 1.3),
  fit: (player) => player.fit(),
  follow(player) {
    player.follow(!player.following);
    player.show();
  },
};

/** @type {Record<string, (player: Player) => void>} */
const KEYS = {
  ArrowLeft: BUTTONS.back,
  ArrowRight: BUTTONS.next,
  ArrowDown: BUTTONS.into,
  ArrowUp: BUTTONS.out,
  Home: (player) => player.go((timeline) => timeline.goTo(0)),
  End: (player) => player.go((timeline) => timeline.goTo(Infinity)),
  " ": BUTTONS.play,
  "+": BUTTONS["zoom-in"],
  "=": BUTTONS["zoom-in"],
  "-": BUTTONS["zoom-out"],
  0: BUTTONS.fit,
  f: BUTTONS.follow,
  b: BUTTONS["to-backward"],
  "/": () => find("#search").focus(),
};

/** @type {Record<string, [dx: number, dy: number]>} With Shift. */
const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

/** @param {Player} player */
function connectControls(player) {
  for (const [id, action] of Object.entries(BUTTONS)) {
    find(`#${id}`).addEventListener("click", () => action(player));
  }
  const [scrub, row] = [findInput("#scrub"), findSelect("#row")];
  scrub.addEventListener("input", () =>
    player.go((timeline) => timeline.goTo(scrub.valueAsNumber)),
  );
  row.addEventListener("change", () => player.load(player.stage.data, Number(row.value)));
  find("#search").addEventListener("change", () => player.search());
  find("#search").addEventListener("focus", () => {
    find("#names").replaceChildren(...player.timeline.nodes.map((node) => new Option(node.name)));
  });
  find("#question button").addEventListener("click", () => player.answer());
  findSvg("#graph").addEventListener("focusin", ({ target }) => {
    if (target instanceof SVGElement && target.matches("[data-node]:focus-visible")) {
      player.reveal(player.timeline.nodes[Number(target.dataset.node)]);
    }
  });
  new ResizeObserver(() => player.resized()).observe(find("main"));
}

/** @param {EventTarget | null} target */
function takesKeys(target) {
  const typedInto = "input:not(#scrub), select, textarea, summary, .controls *";
  return target instanceof Element && target.matches(typedInto);
}

/** @param {KeyboardEvent} event @param {Player | undefined} player */
function onKeyDown(event, player) {
  const { target, shiftKey } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
  const isClickable = target.matches("[role=button], [role=link]");

  if (key === "Escape" && player?.selected) player.select(undefined);
  else if (key === "Escape") tellNotebook("leave");
  else if (key === "Enter" && shiftKey) tellNotebook("run");
  else if (key === "Enter" && target.matches("#question input")) player?.answer();
  else if (key === "Enter" && isClickable) target.dispatchEvent(new Event("click"));
  else if (takesKeys(target) || !player || find("#player").hidden) return;
  else if (shiftKey && key in PANS) player.camera.pan(...PANS[key]);
  else if (key in KEYS) KEYS[key](player);
  else return;
  event.preventDefault();
}

/**
 * Firefox presses a button when Space comes up, whatever became of its going down.
 * @param {KeyboardEvent} event
 */
function onKeyUp(event) {
  if (event.key === " " && !takesKeys(event.target)) event.preventDefault();
}
