/** Keeps a call from its decision to its run, for frameworks that ask their own user in between. */
import { createHash } from "node:crypto";

import type { Call } from "./call.ts";

const MAX_WAITING = 1000;
const MAX_SEEN = 10_000;

export interface Asking {
  canAskUser: boolean;
  /**
   * Whether the framework has interrupted this call, which has then counted in some process. Leave it out if only a
   * client's word says so. The call then gets an ID made from its name, so that a prompt resumption is taken for a retry.
   */
  wasInterrupted?: boolean;
}

/**
 * Makes a call count once, however often the framework shows it to the guard.
 * Some models repeat their names for calls, so a name that this process has seen is not believed again.
 */
export class Asks {
  readonly #waiting = new Map<string, Call>();
  readonly #seen = new Set<string>();
  readonly #mayAskUser: boolean;

  constructor(mayAskUser: boolean) {
    this.#mayAskUser = mayAskUser;
  }

  /** Returns the equal call that was kept under this name, and forgets it, or else decides this one. */
  async decide(call: Call, name: string, { canAskUser, wasInterrupted }: Asking): Promise<Call> {
    const key = keyOf(call, name);
    const kept = this.#waiting.get(key);
    this.#waiting.delete(key);
    if (kept !== undefined) return kept;
    const id = digest(name, call.question.tool);
    if (name !== "" && !this.#seen.has(id)) {
      this.#seen.add(id);
      trim(this.#seen, MAX_SEEN);
      if (wasInterrupted === undefined) call.question.id = id;
      else if (wasInterrupted) call.question.resumes = {};
    }
    const decision = await call.decide(canAskUser && this.#mayAskUser);
    if (decision.approvalId !== "") call.question.resumes = undefined; // such a call counts only when it is approved
    return call;
  }

  keep(call: Call, name: string): void {
    this.#waiting.set(keyOf(call, name), call);
    trim(this.#waiting, MAX_WAITING);
  }
}

function keyOf({ question }: Call, name: string): string {
  const { server, tool, argsJson, session, cwd, contextJson, principal } = question;
  return digest(name, server, tool, argsJson, session, cwd, contextJson, principal);
}

export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

function trim(entries: Set<string> | Map<string, unknown>, limit: number): void {
  const [oldest] = entries.keys();
  if (entries.size > limit && oldest !== undefined) entries.delete(oldest);
}
