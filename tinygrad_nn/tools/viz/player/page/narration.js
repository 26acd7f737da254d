// The words around a program's level: the way to it, and what its current row does.

/** @param {ProgramPlayer} view */
function paintPath(view) {
  const ways = view.waysTo([view.program.levels.indexOf(view.level), view.place]);
  const steps = ways.map(({ level, place }) => {
    const title = level.title || level.file || "the whole pass";
    const isHere = level === view.level && !view.isInScene;
    return isHere ? html("b", {}, title) : link(title, () => view.goTo(place, level));
  });
  if (view.isInScene) steps.push(html("b", {}, view.row.code?.split("\n")[0] ?? view.row.title));
  find("#path").replaceChildren(...steps);
}

/** @param {ProgramPlayer} view */
function paintRowCaption(view) {
  const { title, uses, reads, level, scene, ops } = view.row;
  const { given, rows } = view.level;
  const sources = [
    ...uses.map((i) =>
      i < given.length ? view.program.arrays[given[i]].name : rows[i - given.length].title,
    ),
    ...reads.map((array) => view.program.arrays[array].name),
  ];
  const more = sources.length > 4 ? ` and ${sources.length - 4} more` : "";
  const passes = sources.length
    ? `It passes its gradient back to ${sources.slice(0, 4).join("; ")}${more}.`
    : "It uses no other Value, so the gradient ends here.";
  let into = level === undefined ? `Into shows its ops: ${ops}.` : "Into opens it.";
  if (level === undefined && scene === undefined) {
    into = sources.length
      ? `Its single ops (${ops}) are left out of this page: ask for them with --open or --wrt (in Python, open= or around=).`
      : "";
  }
  const isDone = view.place < 0;
  find("#phase").replaceChildren(
    isDone ? "Done" : "Backward pass",
    html("b", {}, !isDone && ` ${title}`),
  );
  find("#remark").textContent = isDone
    ? "Every gradient is complete. Click a colour, or find a name, to ask why."
    : `${passes} ${into}`;
  for (const id of ["#equation", "#source", "#plot"]) find(id).replaceChildren();
}
