/** The lifecycle of a call, which the guard and every adapter use. */
import { randomUUID } from "node:crypto";

import { cancelled, declined, invalid, Refused, unavailable } from "./errors.ts";
import type { DecideResponse } from "./generated/interlock/v1/decision_pb.ts";
import { decode, encode, encodeObject, restore } from "./json.ts";
import { checkValue, type Form, PLAIN } from "./output.ts";
import type { Point, Question } from "./point.ts";
import { questionOf, type Scope } from "./scope.ts";

const ALWAYS_SENT_BYTES = 64 << 10;

// A framework may keep a call between its decision and its run. After this long it is decided again.
const FRESH_MS = 1000;

export interface Subject {
  tool: string;
  args: unknown;
  schema?: unknown;
  kind?: "resource" | "prompt";
}

export interface Running {
  form?: Form;
  signal?: AbortSignal;
  userAgrees?: boolean;
  /** Runs beside a wait for a person, whose end the signal tells. */
  whileHeld?: (asked: DecideResponse, ended: AbortSignal) => void;
}

/**
 * One use of a tool, a resource or a prompt.
 *
 * `run` is all of the lifecycle. Where the framework can ask its own user, `decide` comes first. If that leaves
 * `asksUser` set, `run` must be told of the user's yes.
 */
export class Call {
  readonly question: Question;
  decision: DecideResponse | undefined;
  readonly #point: Point;
  readonly #scope: Scope;
  readonly #args: unknown;
  readonly #fault: DecideResponse | undefined;
  /** The decisions under which it has passed. Each may have spent something. */
  readonly #counted: string[] = [];
  #decidedAt = 0;

  constructor(point: Point, scope: Scope, { tool, args, schema, kind }: Subject) {
    this.#point = point;
    this.#scope = scope;
    this.#args = args ?? {};
    this.question = questionOf(scope, { id: randomUUID(), kind });
    try {
      if (typeof tool !== "string") throw new TypeError("the tool's name must be a string");
      this.question.tool = tool;
      this.question.argsJson = encodeObject(this.#args, "args");
      if (schema !== undefined) this.question.inputSchemaJson = encode(schema, "the schema");
    } catch (error) {
      this.#fault = invalid(error);
    }
  }

  get asksUser(): boolean {
    return this.decision?.effect === "ask" && this.decision.askUser;
  }

  async decide(canAskUser = false): Promise<DecideResponse> {
    this.question.canAskUser = canAskUser;
    this.decision = this.#fault ?? (await this.#point.decide(this.question));
    this.#decidedAt = performance.now();
    return this.decision;
  }

  async run(fn: (checked: never) => unknown, running: Running = {}): Promise<unknown> {
    const { form = PLAIN, signal } = running;
    const decision = await this.#settle(running);
    if (decision.effect === "allow") this.#counted.push(decision.id);
    let outcome: "ok" | "error" | "cancelled" = "cancelled";
    try {
      this.#point.enforce(this.question, decision);
      if (signal?.aborted) throw new Refused(cancelled());
      const args = this.#checkedArgs(decision);
      let result: unknown;
      try {
        result = await fn(args);
      } catch (error) {
        outcome = signal?.aborted ? "cancelled" : "error";
        throw await this.#checkError(decision, form, error, outcome);
      }
      const failed = form.isFailure(result);
      outcome = !failed ? "ok" : signal?.aborted ? "cancelled" : "error";
      return await this.#checkResult(decision, form, result, outcome);
    } finally {
      for (const counted of this.#counted) await this.#point.report(counted, outcome);
    }
  }

  async #settle({ signal, userAgrees, whileHeld }: Running): Promise<DecideResponse> {
    if (signal?.aborted && this.decision === undefined) return cancelled();
    const decision = await this.#currentDecision(userAgrees === true);
    if (decision.effect !== "ask" || decision.approvalId === "") return decision;
    const hold = new AbortController();
    whileHeld?.(decision, hold.signal);
    try {
      return await this.#point.hold(this.question, decision, signal);
    } finally {
      hold.abort();
    }
  }

  async #currentDecision(userAgrees: boolean): Promise<DecideResponse> {
    const earlier = this.decision;
    if (earlier === undefined) return this.decide();
    this.question.canAskUser = false;
    const isStale = performance.now() - this.#decidedAt > FRESH_MS;
    if (!this.asksUser && !(earlier.effect === "allow" && isStale)) return earlier;
    this.#counted.push(earlier.id);
    if (this.asksUser && !userAgrees) return declined();
    this.question.resumes = { approvedRules: earlier.approvedRules };
    return this.decide();
  }

  #argsJson(decision: DecideResponse): string {
    return decision.argsJson || (this.question.argsJson ?? "");
  }

  /** The type is the caller's to know: a rewrite keeps the shape of the arguments. */
  #checkedArgs(decision: DecideResponse): never {
    try {
      return restore(decode(this.#argsJson(decision)), this.#args) as never;
    } catch {
      throw new Refused(unavailable("the arguments in its answer are not JSON"));
    }
  }

  #outputQuestion(decision: DecideResponse, kind: string | undefined, outcome: string): Question {
    const args = this.#argsJson(decision);
    return questionOf(this.#scope, {
      stage: "output",
      kind,
      resultOf: decision.id,
      failed: outcome !== "ok",
      outcome,
      tool: this.question.kind === undefined ? this.question.tool : "", // a tool's own settings do not apply to a prompt of its name
      argsJson: decision.wantsArgs || Buffer.byteLength(args) <= ALWAYS_SENT_BYTES ? args : "",
    });
  }

  async #checkOutput(question: Question, shown: unknown): Promise<unknown> {
    try {
      return await checkValue(this.#point, question, shown);
    } finally {
      if (question.outcome === "") this.#counted.pop(); // the last is the decision that allowed it
    }
  }

  async #checkResult(decision: DecideResponse, form: Form, result: unknown, outcome: string): Promise<unknown> {
    const shown = form.show(result);
    const checked = await this.#checkOutput(this.#outputQuestion(decision, this.question.kind, outcome), shown);
    return Object.is(checked, shown) ? result : form.read(checked, result);
  }

  async #checkError(decision: DecideResponse, form: Form, error: unknown, outcome: string): Promise<unknown> {
    const shown = form.showError(error);
    const checked = await this.#checkOutput(this.#outputQuestion(decision, "message", outcome), shown);
    return checked === shown ? error : form.readError(checked);
  }
}
