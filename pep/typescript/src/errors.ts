/** What a guard throws, and the denials that it makes without a policy. */
import { randomUUID } from "node:crypto";

import { create } from "@bufbuild/protobuf";

import { type DecideResponse, DecideResponseSchema } from "./generated/interlock/v1/decision_pb.ts";

/** A call may not run, or a text may not pass. The message is what to tell the agent. */
export class Refused extends Error {
  override name = "Refused";
  readonly rule: string;
  /** "deny", or "ask" if no person has answered. */
  readonly effect: string;
  readonly #decision: DecideResponse;

  constructor(decision: DecideResponse) {
    super(decision.message);
    this.rule = decision.rule;
    this.effect = decision.effect;
    this.#decision = decision;
  }

  /** All of the decision. Its `reason` may reveal the policy, so it is left out when the error is serialized. */
  get decision(): DecideResponse {
    return this.#decision;
  }
}

/** Stands in for a tool's error whose message needed a mask. */
export class ToolFailed extends Error {
  override name = "ToolFailed";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function denial(rule: string, reason: string, advice: string): DecideResponse {
  const id = randomUUID();
  const message = `Interlock denied this call (rule ${rule}, decision ${id}). ${advice}`;
  return create(DecideResponseSchema, { id, effect: "deny", rule, rules: [rule], reason, message });
}

export function invalid(cause: unknown): DecideResponse {
  return denial("call.invalid", messageOf(cause), `Correct the call: ${messageOf(cause)}.`);
}

export function unreadable(cause: unknown): DecideResponse {
  return denial("call.invalid", messageOf(cause), "The output was withheld: it cannot be checked. The tool has already run.");
}

export function unavailable(cause: unknown, hasRun = false): DecideResponse {
  const advice = hasRun
    ? "The output was withheld: the policy could not be consulted. What produced it has already run."
    : "The policy could not be consulted. Try again later.";
  return denial("pdp.unavailable", `the decision point failed: ${messageOf(cause)}`, advice);
}

export function cancelled(): DecideResponse {
  return denial("call.cancelled", "the call was cancelled before it was allowed", "It was cancelled, and has not run.");
}

export function declined(): DecideResponse {
  return denial("approval.denied", "the framework's user did not approve it", "A person did not approve it.");
}
