// The messages of both live pages. They build on those in viz/player/messages.d.ts.

type PageRequest = SlidersRequest | PlaygroundRequest;

/** The reply to any request that fails. */
type Failure = { error: string };

/** A reply in a notebook. `tab` is the random number by which the page that asked knows it. */
type WidgetMessage<Reply = SlidersReply | PlaygroundReply> = {
  tab: number;
  reply: Reply | Failure;
};
