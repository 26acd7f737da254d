// The messages of both live pages. They build on those in viz/player/page/messages.d.ts.

type PageRequest = SlidersRequest | PlaygroundRequest;

/** The reply to any request that fails. */
type Failure = { error: string };

type Ping = { do: "ping" };
/** `behind` says that another view has changed the page since this one was last drawn. */
type Pong = { behind: boolean };

/** Asks for the notebook's recording to be made again. */
type Keep = { do: "keep" };
type Kept = { recording: string };

/** `tab` is the random number by which a view is known. */
type Addressed = (PageRequest | Ping) & { tab: number };

/** A reply in a notebook, to the request of that tab and number. It is null if no kernel runs. */
type WidgetMessage = {
  tab: number;
  number: number;
  reply: SlidersReply | PlaygroundReply | Pong | Failure | null;
};
