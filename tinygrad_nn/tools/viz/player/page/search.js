// The search box: from a name as the user would write it in Python, to what it stands for.

const NOT_FOUND =
  "No node on this page has that name or index. Values that the result does not use are left out.";
const PLAIN_NUMBERS = "In this call, that name holds only plain numbers, which have no gradient.";
/** Which time a variable was set, as in h#2, h[0]#2 or h#2[0]. */
const RUN = /#\d+(?=(\[-?\d+\])*$)/;

/** One spelling for a name, as plain_name() gives in Python. @param {string} name */
function plainName(name) {
  const bare = name.normalize("NFKC").replace(/[\s"'‘’“”]/g, "");
  return bare.replaceAll(",", "][").replaceAll("−", "-");
}

/** A name as its variable and its run, such as "h[0]" and "#2". @param {string} name */
function splitOffRun(name) {
  const plain = plainName(name);
  return { variable: plain.replace(RUN, ""), run: plain.match(RUN)?.[0] ?? "" };
}

/** The name with each index counted from 0, so that hs[-1] may be hs[14]. @param {string} name */
function fromTheStart(name) {
  const lengths = new Map(playerData().lengths.map(([list, length]) => [plainName(list), length]));
  let counted = "";
  for (const part of name.split(/(\[-\d+\])/)) {
    const length = lengths.get(splitOffRun(counted).variable);
    const index = part.match(/^\[(-\d+)\]$/)?.[1];
    counted += length && index ? `[${length + Number(index)}]` : part;
  }
  return counted;
}

/** A name as it was typed, and as the page would write it. @param {string} typed */
function spellingsOf(typed) {
  const name = plainName(typed);
  const bare = fromTheStart(name.replace(/\.(grad|data)$/, ""));
  return [...new Set([name, bare])];
}

/** All that a name has stood for, in the order in which it was made. @param {string} typed */
function subjectsNamed(typed) {
  for (const spelling of spellingsOf(typed)) {
    const found = program ? inProgram(program, spelling) : inScenes(spelling);
    if (found.length) return found;
  }
  return [];
}

/** The open scene's node of that name, in a list. @param {string} name @returns {Subject[]} */
function inOpenScene(name) {
  const node = isInScene() && player?.stage.search(name);
  return node ? [{ name: node.name }] : [];
}

/**
 * On a page that is no program, it may be in another row.
 * @param {string} name
 * @returns {Subject[]}
 */
function inScenes(name) {
  const { aliases = [], quiz } = playerData();
  const { list } = cellsIn(playerData());
  const alias = aliases.find(([variable]) => plainName(variable) === name);
  const nodes = inOpenScene(alias ? plainName(list[alias[1]].name) : name);
  if (nodes.length || quiz) return nodes; // another row has its own questions
  const cell = alias ? list[alias[1]] : list.find((each) => plainName(each.name) === name);
  return cell ? [{ name: cell.name }] : [];
}

/** @param {ProgramPlayer} program @param {string} name @returns {Subject[]} */
function inProgram({ arrays }, name) {
  const { variable, run } = splitOffRun(name);
  const all = [...arrays.entries()];
  const values = ofRun([...cellsCalled(variable), ...valuesCalled(variable, all)], run);
  if (values.length) return values;
  const nodes = inOpenScene(name);
  return nodes.length ? nodes : widest(ofRun(listsCalled(variable, all), run));
}

/** The variables of the innermost call that is open, if one is. */
function openScope() {
  const ways = program?.waysTo(program.placeOf(program.place));
  return ways?.findLast(({ level }) => level.scope)?.level.scope;
}

/** What a name stands for in the open call, if that has it. @param {string} typed */
function inOpenCall(typed) {
  /** @type {NumberedArray[]} */
  const own = (openScope()?.arrays ?? []).map((array) => [array, arrayOf({ array })]);
  const matches = spellingsOf(typed).flatMap((name) => [
    ...valuesCalled(name, own),
    ...listsCalled(name, own),
  ]);
  return matches.at(0)?.subject;
}

/** Whether the open call has only plain numbers under a name. @param {string} typed */
function isPlainInOpenCall(typed) {
  const name = plainName(typed);
  const [variable] = name.split(/[.[]/);
  return !name.includes("#") && openScope()?.numbers.includes(variable);
}

/** @typedef {{ subject: Subject, run: string }} Match */
/** @typedef {[index: ArrayIndex, array: ArrayData]} NumberedArray */

/** Every Value whose own name this is. @param {string} variable */
function cellsCalled(variable) {
  const { list } = cellsIn(playerData());
  /** @type {Match[]} */
  const matches = [];
  for (const cell of list) {
    const own = splitOffRun(cell.name);
    const isCalledSo = [own.variable, own.variable.toLowerCase()].includes(variable);
    if (isCalledSo) matches.push({ subject: { name: cell.name }, run: own.run });
  }
  return matches;
}

/**
 * Every Value that has had this name in one of the arrays.
 * @param {string} variable
 * @param {NumberedArray[]} arrays
 */
function valuesCalled(variable, arrays) {
  const { list } = cellsIn(playerData());
  const [, stem, index] = variable.match(/^(.*)\[(\d+)\]$/) ?? [];
  /** @type {Match[]} */
  const matches = [];
  for (const [, { name, strips }] of arrays) {
    const own = splitOffRun(name);
    for (const [strip, , first, cells] of strips) {
      const isAlone = strips.length === 1 && cells.length === 1 && own.variable === variable;
      const isInStrip = strip !== "" && plainName(strip) === stem;
      const cell = isAlone ? cells[0] : isInStrip && cells[Number(index) - first];
      if (typeof cell !== "number") continue;
      matches.push({ subject: { name: list[cell].name, typed: variable }, run: own.run });
    }
  }
  return matches;
}

/**
 * Every list that has had this name, or lies in what has.
 * @param {string} variable
 * @param {NumberedArray[]} arrays
 */
function listsCalled(variable, arrays) {
  /** @type {Match[]} */
  const matches = [];
  for (const [array, { name, strips }] of arrays) {
    const own = splitOffRun(name);
    const isInside = [".", "["].some((sign) => own.variable.startsWith(variable + sign));
    const strip = strips.findIndex(([each]) => plainName(each) === variable);
    if (own.variable === variable || isInside) matches.push({ subject: { array }, run: own.run });
    else if (strip >= 0) matches.push({ subject: { array, strip }, run: own.run });
  }
  return matches;
}

/**
 * The subjects of one run, or of all if `run` is empty, each once and the oldest first.
 * @param {Match[]} matches
 * @param {string} run
 */
function ofRun(matches, run) {
  const wanted = matches.filter((match) => match.run === run || !run);
  const once = new Map(wanted.toReversed().map(({ subject }) => [keyOf(subject), subject]));
  return [...once.values()].reverse().sort(olderFirst);
}

/** What tells one subject from another, however it was typed. @param {Subject} subject */
const keyOf = (subject) => JSON.stringify("name" in subject ? subject.name : subject);

/** Orders subjects by when they were made. @param {Subject} a @param {Subject} b */
function olderFirst(a, b) {
  /** The older it is, the later the pass gets to it. @param {Subject} subject */
  function stepOf(subject) {
    const home = homeOf(subject);
    return home ? rowOf(home).reached : playerData().end + 1;
  }
  return stepOf(b) - stepOf(a);
}

/**
 * A level may show a part of a variable. Of those that overlap, this keeps the whole.
 * @param {Subject[]} subjects
 */
function widest(subjects) {
  const seen = new Set();
  const kept = new Set();
  for (const subject of subjects.toSorted((a, b) => cellsOf(b).length - cellsOf(a).length)) {
    const cells = cellsOf(subject);
    if (cells.every((cell) => seen.has(cell))) continue;
    for (const cell of cells) seen.add(cell);
    kept.add(subject);
  }
  return subjects.filter((subject) => kept.has(subject));
}

/**
 * Of several meanings, the open call's own, or else the last in the open scene, or the last so far.
 * One that this level has set and the open scene shows comes before them all.
 * @param {Subject[]} subjects
 * @param {Subject | undefined} own What the name stands for in the open call.
 */
function nearest(subjects, own) {
  /** @param {Subject} subject */
  const isInOpenScene = (subject) =>
    isInScene() && "name" in subject && player?.stage.panel.named.has(subject.name);
  /** @param {Subject} subject */
  const isInLevel = (subject) =>
    program?.waysTo(homeOf(subject)).some(({ level }) => level === program?.level);
  const inScene = subjects.filter(isInOpenScene);
  const made = subjects.filter(isMadeYet);
  const soFar = made.length ? made : subjects;
  if (!own) return inScene.at(-1) ?? soFar.findLast(isInLevel) ?? soFar.at(-1);
  return inScene.findLast(isInLevel) ?? subjects.find((each) => haveSameValues(each, own)) ?? own;
}

/** Whether the program had made it by the end of the current row. @param {Subject} subject */
function isMadeYet(subject) {
  if (!program || program.place === ProgramPlayer.END) return true;
  const here = program.waysTo(program.placeOf(program.place));
  const there = program.waysTo(homeOf(subject));
  const fork = there.findIndex(({ place }, depth) => place !== here[depth]?.place);
  return !here[fork] || there[fork].place < here[fork].place;
}

/** @param {Subject} a @param {Subject} b */
function haveSameValues(a, b) {
  /** @param {Subject} subject */
  const namesIn = (subject) => cellsOf(subject).map(({ name }) => name);
  return isSame(namesIn(a), namesIn(b));
}

/** Ask about what is typed. The box is then empty for the next name, and the keys step again. */
function search() {
  const input = findInput("#search");
  if (!input.value.trim()) return;
  const found = subjectsNamed(input.value);
  const isPlain = isPlainInOpenCall(input.value);
  const subject = isPlain ? undefined : nearest(found, inOpenCall(input.value));
  const refusal = isPlain ? PLAIN_NUMBERS : NOT_FOUND;
  input.setCustomValidity(subject ? "" : refusal);
  input.reportValidity();
  input.select(); // so that the next name replaces one that was not found
  if (!subject) return;
  input.value = "";
  asking.follow(subject, found);
}

function focusSearch() {
  findInput("#search").focus();
  findInput("#search").select();
}

function connectSearch() {
  const input = findInput("#search");
  input.addEventListener("input", (event) => {
    input.setCustomValidity("");
    if (input.value === "/") input.value = ""; // the key that begins a search
    const isSuggestion = !("inputType" in event) || event.inputType === "insertReplacementText";
    if (isSuggestion) search();
  });
  input.addEventListener("focus", () => {
    const nodes = (isInScene() && player?.timeline.nodes) || [];
    const names = new Set([...nodes, ...(program?.arrays ?? [])].map(({ name }) => name));
    find("#names").replaceChildren(...[...names].map((name) => new Option(name)));
  });
}
