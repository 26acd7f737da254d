// The messages of the playground. They build on those in viz/player/messages.d.ts.

type PlaygroundRequest =
  | { do: "open" }
  | { do: "start"; settings: Partial<Settings> }
  /** To a step that has been taken, or stay, and then on by up to `more` steps. */
  | { do: "go"; step?: number; more: number }
  | { do: "backward" | "record"; row: number };

type PlaygroundReply =
  /** To "go". To "open" and "start", it comes with `setUp`. */
  | (Progress & { setUp?: SetUp })
  /** To "backward". */
  | { player: PlayerData; row: number }
  /** To "record": a whole page, to be saved. */
  | { file: string };

/** Each is the name of a field on the page. */
type Settings = {
  data: string;
  noise: number;
  /** The hidden layers' widths, as typed or as playground() was given them. */
  layers: string | number | number[];
  activation: string;
  optimizer: string;
  lr: number;
  batch_size: number;
  l2: number;
};

/** All that stays the same while the model trains. */
type SetUp = {
  settings: Settings;
  /** The settings that the user's own model or data has decided. */
  locked: (keyof Settings)[];
  choices: { activation: string[]; optimizer: string[] };
  /** A sample of each data set, by its name. */
  previews: Record<string, [X: number[][], y: number[]]>;
  columns: ColumnData[];
  /** Each unit's name. */
  names: string[];
  /** A line that is not a weight has false for a name. */
  links: [from: UnitIndex, to: UnitIndex, weightName: string | false][];
  /** How many numbers a row has. There are maps and points only for one or two. */
  inputs: number;
  /** How many points a side of a map has, for two inputs. */
  side: number;
  /** How many rows it trains on. */
  rows: number;
  points: DataPoint[];
  held_out: DataPoint[];
  /** Whether a shade is the number of a class. If not, the targets run from −1 to 1. */
  classes: boolean;
};

/** In a unit square whose y runs up. */
type DataPoint = [row: number, x: number, y: number, shade: number];

/** Training stops if it diverges, and then there is nothing to measure. */
type Progress = ({ stopped: true } | ({ stopped: false } & Measures)) & {
  step: number;
  /** The last step that has been taken. */
  furthest: number;
  epoch: number;
  curve: [step: number, ...losses: Losses][];
  /** Sentences about what is going wrong. */
  troubles: string[];
  /** The Python that repeats the run. */
  code: string;
};

type Losses = [training: number, heldOut: number | null];

type Measures = {
  losses: Losses;
  /** The model's shade at each point of a grid, row by row from the top. */
  output: number[];
  /** Each unit's output on that grid, from −100 to 100. */
  maps: number[][];
  /** One for each unit. */
  states: UnitState[];
  /** One of each for each link. */
  weights: number[];
  grads: number[];
};
