// Starts the page.

/** @type {Player | undefined} There is none until a scene opens, or a live page's Python answers. */
let player;
/** @type {ProgramPlayer | undefined} */
let program;

/** @param {PlayerData} data */
function loadPlayer(data, row = 0) {
  if (player) player.load(data, row);
  else player = new Player(data, row);
  return player;
}

/**
 * One step of a program, from where its gradient arrives.
 * @param {PlayerData} data
 * @param {number} scene
 */
function enterScene(data, scene) {
  const entered = loadPlayer(data, scene);
  entered.selected = undefined;
  entered.timeline.reach(0, 0);
  entered.home(false);
  ACTIONS["to-backward"](entered);
}

/** @param {CellIndex | string} nearer A node that is no cell goes by its name. */
function openCell(nearer) {
  if (typeof nearer === "string") player?.open(nearer);
  else if (program) program.open({ cell: nearer });
  else player?.open(player.stage.data.cells[nearer][0]);
}

/**
 * Where the user stands, for a reload to come back to.
 * @typedef {object} Bookmark
 * @property {{ level: number, place: number, isFinished: boolean, isInScene: boolean }} [inProgram]
 * @property {{ row: number, now: FrameIndex, level: number, selected?: string }} [inScene]
 */

/** @type {string | undefined} */
let knownKey; // it takes a hash of all the page's data
const bookmarkKey = () => (knownKey ??= `place ${location.pathname} ${pageKey()}`);

function keepPlace() {
  /** @type {Bookmark} */
  const bookmark = {};
  if (program) {
    const { place, isFinished, isInScene } = program;
    const level = program.program.levels.indexOf(program.level);
    bookmark.inProgram = { level, place, isFinished, isInScene };
  }
  if (player && isInScene()) {
    const { now, level } = player.timeline;
    bookmark.inScene = { row: player.stage.row, now, level, selected: player.selected?.name };
  }
  tabMemory.keep(bookmarkKey(), bookmark);
}

/** After each move too: what is stored as a page goes may come too late for the next. */
function keepPlaceFromNowOn() {
  for (const type of ["keyup", "click", "change", "pagehide"]) addEventListener(type, keepPlace);
}

/** Go back to where the user stood before a reload, and keep that place from now on. */
function resumePlace() {
  /** @type {Bookmark} */
  const { inProgram, inScene } = tabMemory.recall(bookmarkKey()) ?? {};
  keepPlaceFromNowOn();
  if (program && inProgram) {
    program.isFinished = inProgram.isFinished;
    program.goTo(inProgram.place, program.program.levels[inProgram.level]);
    if (inProgram.isInScene) program.into();
  }
  if (!player || !inScene || inScene.row >= player.stage.data.scenes.length) return;
  if (inScene.row !== player.stage.row) player.load(player.stage.data, inScene.row);
  if (inScene.selected) player.search(inScene.selected);
  if (!player.stage.quiz) player.go((timeline) => timeline.reach(inScene.now, inScene.level));
}

/** A theme that the user chose wins over the browser's. */
function resumeTheme() {
  const { classList } = document.documentElement;
  classList.toggle("dark", tabMemory.recall("dark") ?? classList.contains("dark"));
  find("#theme").addEventListener("click", () =>
    tabMemory.keep("dark", classList.contains("dark")),
  );
}

function startPage() {
  document.body.classList.toggle("embedded", isEmbedded);
  followTheme();
  resumeTheme();
  connectControls();
  addEventListener("keydown", onKeyDown);
  addEventListener("keyup", onKeyUp);
  /** @type {PageData} */
  const data = JSON.parse(find("#data").textContent);
  if (!data.scenes) return;
  if (data.program) program = new ProgramPlayer(data, data.program);
  else loadPlayer(data);
  paintMark(data);
  if (data.mark && !data.program?.opened && data.program?.around === undefined) goToMark(data);
  program?.begin();
  if (data.finished) player?.go((timeline) => timeline.goTo(Infinity));
  resumePlace();
}

startPage();
