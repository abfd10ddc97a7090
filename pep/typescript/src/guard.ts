/** The guard, as its users see it. */
import { randomUUID } from "node:crypto";

import { Asks } from "./asks.ts";
import { Call } from "./call.ts";
import { isAddress } from "./channel.ts";
import { Client, type ClientOptions, DEFAULT_TIMEOUT_MS } from "./client.ts";
import { messageOf } from "./errors.ts";
import { visibleTools } from "./listing.ts";
import { checkText } from "./output.ts";
import { Point } from "./point.ts";
import { PrivatePoint } from "./private.ts";
import { changeScope, questionOf, rejectUnknown, type Scope, type ScopeOptions } from "./scope.ts";

export interface GuardOptions extends ScopeOptions, ClientOptions {
  /** The longest wait for one answer, not counting a wait for a person. The default is 3000. */
  timeoutMs?: number;
  /** False keeps asks from an agent framework's own approval, so that they wait for an approver. */
  askUser?: boolean;
  /** With a policy's path: where `interlock` is. The default is on PATH. */
  program?: string;
  /** With a policy's path: its --state. */
  state?: string;
  /** Is told of refusals, held calls and hidden tools. The default writes to standard error. */
  log?: (line: string) => void;
}

export interface RunOptions {
  /** Withdraws the approval that the call waits for. A call that has not started then never does. */
  signal?: AbortSignal;
  /** The tool's input schema. */
  schema?: object;
}

/** What an adapter takes: a guard, or a function from the framework's context to the guard for that call. */
export type GuardFor<Context> = Guard | ((context: Context) => Guard);

/** What a guard shares with the adapters. */
export interface Parts {
  readonly point: Point;
  readonly scope: Scope;
  readonly asks: Asks;
  readonly client: Promise<Client>;
  readonly started?: PrivatePoint;
}

export const PARTS = Symbol("parts");

export function partsOf<Context>(source: GuardFor<Context>, context: Context): Parts {
  const guard = typeof source === "function" ? source(context) : source;
  if (!(guard instanceof Guard)) throw new TypeError("expected a Guard, or a function that returns one");
  return guard[PARTS];
}

/** Checks calls, inputs and outputs, and throws `Refused` for whatever may not pass or cannot be checked. */
export class Guard {
  readonly [PARTS]: Parts;

  /**
   * @param address unix:///PATH or HOST:PORT. Anything else is a policy's path, for which the guard runs `interlock`
   * until it is closed or this process ends.
   */
  constructor(address: string, options: GuardOptions = {}) {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, askUser = true, log = warn, ...others } = options;
    const { program = "interlock", state, token, ca, cert, key, ...rest } = others;
    if (typeof address !== "string") throw new TypeError("a guard needs an address, or a policy's path");
    if (!Number.isFinite(timeoutMs) || timeoutMs <= 0) throw new TypeError("timeoutMs must be a positive number");
    const scope = changeScope({ cwd: process.cwd(), defaultSession: `guard-${randomUUID()}` }, rest);
    const started = isAddress(address) ? undefined : new PrivatePoint(address, program, state);
    if (started === undefined && state !== undefined) {
      throw new TypeError("state is for a policy's path: a decision point at an address has its own");
    }
    const open = (at: string) => new Client(at, { token, ca, cert, key });
    const client = started === undefined ? Promise.resolve(open(address)) : started.address.then(open);
    client.catch((error: unknown) => log(messageOf(error)));
    this[PARTS] = { point: new Point(client, timeoutMs, log), scope, asks: new Asks(askUser), client, started };
  }

  /** Rejects with the cause if the guard was given a policy that does not load. Calls need not wait for this. */
  async ready(): Promise<void> {
    await this[PARTS].client;
  }

  /** Returns a guard that differs in these, on the same connection. It is cheap enough to make for each call. */
  using(options: ScopeOptions): Guard {
    const parts = { ...this[PARTS], scope: changeScope(this[PARTS].scope, options) };
    return Object.create(Guard.prototype, { [PARTS]: { value: parts } });
  }

  /**
   * Checks a call, waits for a person if need be, gives `fn` the checked arguments, and checks what it returns.
   * An error of `fn` is checked too. It is thrown as it is, or as `ToolFailed` if its message needs a mask.
   */
  async run<Args extends object, Result>(
    tool: string,
    args: Args,
    fn: (checked: Args) => Result,
    { signal, schema, ...unknown }: RunOptions = {},
  ): Promise<Awaited<Result>> {
    rejectUnknown(unknown, "option");
    if (typeof fn !== "function") throw new TypeError("run takes a tool's name, its arguments and a function");
    const { point, scope } = this[PARTS];
    return (await new Call(point, scope, { tool, args, schema }).run(fn, { signal })) as Awaited<Result>;
  }

  /** Returns a function that is `run` for one tool. */
  tool<Args extends object, Result>(
    name: string,
    fn: (checked: Args) => Result,
  ): (args: Args, options?: RunOptions) => Promise<Awaited<Result>> {
    return (args, options) => this.run(name, args, fn, options);
  }

  /** Returns the text to give an agent, be it from a person or from another agent. */
  checkInput(text: string): Promise<string> {
    return check(this[PARTS], "input", text, "");
  }

  /** Returns what an agent has said, with masks. `tool` names the entry whose `output` settings apply. */
  checkOutput(text: string, { tool = "" }: { tool?: string } = {}): Promise<string> {
    return check(this[PARTS], "output", text, tool);
  }

  /** Returns those of the tools that an agent is to see. */
  async filterTools(names: readonly string[]): Promise<string[]> {
    const { point, scope } = this[PARTS];
    const tools = names.map((name) => ({ name }));
    return (await visibleTools(point, scope, tools)).map(([tool]) => tool.name);
  }

  /** Ends the connection, and the decision point if this guard started it. Guards made by `using` end too. */
  async close(): Promise<void> {
    const client = await this[PARTS].client.catch(() => undefined);
    client?.close();
    await this[PARTS].started?.close();
  }
}

async function check({ point, scope }: Parts, stage: string, text: string, tool: string): Promise<string> {
  if (typeof text !== "string") throw new TypeError(`the ${stage} must be a string`);
  return checkText(point, questionOf(scope, { stage, tool }), text);
}

function warn(line: string): void {
  console.warn(`interlock: ${line}`);
}
