// The first wrong step of the user's own engine: its panel, and the way to it.

/** @param {PlayerData} data */
function paintMistake(data) {
  if (!data.mistake) return;
  const { line, op, sentence, advice, code, evidence } = data.mistake;
  fillPanel("#mistake", [
    html("h2", {}, "First wrong step"),
    html("p", { class: "source" }, line),
    html("p", { class: "equation" }, html("span", {}, op)),
    html("p", { class: "wrong" }, sentence),
    html("p", {}, advice),
    code && html("pre", { class: "code-of-yours" }, code),
    evidence && html("h3", {}, "The smallest program that shows it"),
    evidence && html("pre", {}, evidence),
    html(
      "p",
      {},
      link("Go to this step", () => goToMistake(data)),
    ),
  ]);
}

/** @param {PlayerData} data */
function goToMistake({ scenes }) {
  const place = program?.program.wrong;
  if (program && place) {
    program.pause();
    program.goTo(place[1], program.program.levels[place[0]]);
    program.into();
  }
  const wrong = player && scenes[player.stage.row].wrong;
  if (wrong) player?.go((timeline) => timeline.reach(wrong.frame, Infinity));
}

/**
 * Their number under ours or, for a list, how many of theirs differ.
 * @param {CellData[]} cells
 * @param {0 | 1} which The value, or the gradient.
 */
function yours(cells, which) {
  const differing = cells.map(([, , , , , , theirs]) => theirs?.[which]).filter(Boolean);
  const text = cells.length > 1 ? `yours: ${differing.length} differ` : `yours ${differing[0]}`;
  return differing.length > 0 && html("small", { class: "wrong" }, text);
}
