// What run_page.py gives the page. A number that is not finite is null.

type RunCurve = { name: string; passes: number[]; numbers: (number | null)[] };

type RunFinding = {
  kind: string;
  heading: string;
  pass: number;
  names: string[];
  recorded: string;
  steps: string[];
  advice: string;
};

/** Of one model. `numbers` and `gradients` have a row for each name. */
type RunWeights = {
  names: string[];
  passes: number[];
  numbers: (number | null)[][];
  gradients: (number | null)[][];
};

type RunData = {
  summary: string;
  advice: string;
  isHealthy: boolean;
  passes: number;
  /** The pass in the player below, or 0. */
  shown: number;
  /** It opens a pass, and has `--backward N` in it. It may be empty. */
  command: string;
  findings: RunFinding[];
  losses: RunCurve[];
  layers: RunCurve[];
  weights: RunWeights[];
};
