// The messages of the sliders. They build on those in viz/player/messages.d.ts.

type SlidersRequest =
  | { do: "open" | "reset" }
  /** With no value it only chooses the input. `frame` and `node` are those whose words show. */
  | { do: "set"; name: string; value?: number; frame?: FrameIndex; node?: string }
  | { do: "descend"; rate: number; names: string[] }
  | { do: "formula"; text: string };

type SlidersReply = {
  player: PlayerData;
  /** Words that are out of sight were left out, for speed. Ask again when the slider rests. */
  brief: boolean;
  inputs: SliderData[];
  /** The input that `plot` and `nudge` are about. */
  chosen: string;
  rate: number;
  /** The result against the chosen input, or null if the numbers are too large to draw. */
  plot: Plot | null;
  /** A sentence that compares a small change's effect with what the gradient predicts. */
  nudge: string;
  /** The result at each step of descent. */
  losses: number[];
  /** A sentence about the latest step. */
  verdict: string;
  /** Only the command line's page has a formula to edit. */
  formula?: string;
};

type SliderData = {
  name: string;
  value: number;
  /** The slider runs from −span to span. */
  span: number;
  grad: string;
};
