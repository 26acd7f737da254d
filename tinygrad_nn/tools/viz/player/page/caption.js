// The words under the figure: what this step does, or the quiz's question about the next.

const PHASES = {
  start: { heading: "Start", remark: "Press Next or → to step." },
  forward: { heading: "Forward pass", remark: "" },
  seed: { heading: "Backward pass", remark: "The result changes one for one with itself." },
  backward: { heading: "Backward pass", remark: "" },
  gather: { heading: "Backward pass", remark: "" },
  done: { heading: "Done", remark: "Every gradient is complete." },
};

/** @param {Stage} stage */
function paintCaption({ timeline, network, quiz, data, row }) {
  const { step } = timeline;
  const isMarked = timeline.now === data.scenes[row].marked?.frame;
  const question = quiz?.question;
  const frame = step.frame === undefined ? undefined : timeline.frames[step.frame];
  const node = frame && timeline.nodesOf(frame).node;
  const equation = (frame && "equation" in frame && frame.equation) || node?.equation || [];
  const heading = question ? "Your turn" : PHASES[timeline.frame.phase].heading;
  const where = step.title ?? network?.units[step.units[0]]?.name;
  const isNamed = step.title !== undefined || timeline.level === 1;

  find("#phase").replaceChildren(heading, html("b", {}, isNamed && where && ` ${where}`));
  find("#equation").replaceChildren(...sides(question ? [question.given] : equation));
  const mark = isMarked && html("b", { class: "marked" }, data.mark?.sentence);
  const feedback = quiz && timeline.now === quiz.limit ? quiz.feedback : "";
  find("#remark").replaceChildren(question || feedback ? feedback : mark || remarkOnStep(timeline));
  find("#source").textContent = node?.source ?? "";
  find("#plot").replaceChildren(...(node?.curve && !quiz ? [plot(node.curve)] : []));
  find("#question").hidden = !question;
  find("#question b").textContent = question?.ask ?? "";
}

/** @param {Timeline} timeline */
function remarkOnStep({ step, frame, nodes, isFinest }) {
  if (isFinest && (frame.phase === "backward" || frame.phase === "gather")) {
    const { arrivals, name } = nodes[frame.input];
    const place = `Contribution ${arrivals.indexOf(frame) + 1} of ${arrivals.length}`;
    const origin = frame.phase === "gather" ? `, from ${frame.origin}` : "";
    const uses = frame.phase === "backward" && frame.uses;
    const overAll = uses ? ` Over all its uses, ${uses.join(" ")}.` : "";
    return `${place}${origin}: ${name}.grad is now ${frame.total}.${overAll}`;
  }
  const invitation = step.title ? " Press Into for the details." : "";
  return (step.remark || PHASES[frame.phase].remark) + invitation;
}
