/** Keeps a call from its decision to its run, for frameworks that ask their own user in between. */
import { createHash } from "node:crypto";

import type { Call } from "./call.ts";

const MAX_WAITING = 1000;
const MAX_SEEN = 10_000;

/**
 * Makes a call count once, however often the framework shows it to the guard.
 *
 * A call is decided under an ID made from the framework's name for it, so another process that resumes it does not
 * count it again. Some models repeat those names, so this process uses each such ID for one call only.
 */
export class Asks {
  readonly #waiting = new Map<string, Call>();
  readonly #seen = new Set<string>();
  readonly #mayAskUser: boolean;

  constructor(mayAskUser: boolean) {
    this.#mayAskUser = mayAskUser;
  }

  /** Returns the equal call that was kept under this name, and forgets it, or else decides this one. */
  async decide(call: Call, name: string, canAskUser: boolean): Promise<Call> {
    const { sharedId, key } = keysOf(call, name);
    const kept = this.#waiting.get(key);
    this.#waiting.delete(key);
    if (kept !== undefined) return kept;
    if (name !== "" && !this.#seen.has(sharedId)) {
      call.question.id = sharedId;
      this.#seen.add(sharedId);
      trim(this.#seen, MAX_SEEN);
    }
    await call.decide(canAskUser && this.#mayAskUser);
    return call;
  }

  keep(call: Call, name: string): void {
    this.#waiting.set(keysOf(call, name).key, call);
    trim(this.#waiting, MAX_WAITING);
  }
}

function keysOf({ question }: Call, name: string): { sharedId: string; key: string } {
  const sharedId = digest(name, question.server, question.tool, question.argsJson, question.principal?.id);
  return { sharedId, key: digest(sharedId, question.session, question.cwd, question.contextJson, question.principal) };
}

export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

function trim(entries: Set<string> | Map<string, unknown>, limit: number): void {
  const [oldest] = entries.keys();
  if (entries.size > limit && oldest !== undefined) entries.delete(oldest);
}
