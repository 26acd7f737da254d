// The messages of the sliders. They build on those in viz/player/page/messages.d.ts.

type SlidersRequest =
  | { do: "open" | "reset" | "undo" }
  | { do: "choose"; name: string }
  | { do: "tick"; name: string; on: boolean }
  | { do: "rate"; rate: number }
  /** A `typed` value refits its slider. `frame` and `node` are those whose words show. */
  | { do: "set"; name: string; value: number; typed?: boolean; frame?: FrameIndex; node?: string }
  | { do: "descend"; rate: number; names: string[] }
  | { do: "formula"; text: string };

/** Every reply is the whole page. */
type SlidersReply = {
  /** It is null where the function fails, and `fault` then says why. */
  player: PlayerData | null;
  fault: string;
  /** Words that are out of sight were left out, for speed. Ask again when the slider rests. */
  brief: boolean;
  inputs: SliderData[];
  /** The input that `plot` and `nudge` are about. */
  chosen: string;
  rate: number;
  canUndo: boolean;
  /** The result against the chosen input, or null if the numbers are too large to draw. */
  plot: Plot | null;
  /** A sentence that compares a small change's effect with what the gradient predicts. */
  nudge: string;
  /** The result at each step of descent. */
  losses: number[];
  /** A sentence about the latest step. */
  verdict: string;
  /** Only the command line's page has one. With a `fault`, an earlier text is still running. */
  formula?: { text: string; fault: string; remark: string };
};

type SliderData = {
  name: string;
  value: number;
  /** The slider runs from −span to span. */
  span: number;
  grad: string;
  ticked: boolean;
};
