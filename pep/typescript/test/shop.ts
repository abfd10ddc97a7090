/** The tools that every framework is given. */
export const TOOLS = ["echo", "load", "query", "refund", "deploy", "notify", "archive", "wipe", "unlisted"];
export const VISIBLE = ["echo", "load", "query", "refund", "notify", "archive"];
export const OWNER = "owner@example.com";
export const MASKED = "o****@example.com";
export const CARD = "4111 1111 1111 1111";

export type Args = Record<string, unknown>;

export class Shop {
  ran: Args[] = [];

  /** Answers with the arguments that it got, unless their "do" says otherwise. */
  run = (args: Args): string => {
    this.ran.push(args);
    if (args.do === "break") throw new Error(`broken, ask ${OWNER}`);
    return JSON.stringify(args, (_, value) => (typeof value === "bigint" ? `${value}n` : value)).replace(/"(\d+)n"/g, "$1");
  };
}
