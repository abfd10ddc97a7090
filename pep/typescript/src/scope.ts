/** Who calls, on which server and in which session. */
import { resolve } from "node:path";

import { encodeObject, isObject } from "./json.ts";
import type { Question } from "./point.ts";

/** A caller, as your program has established it. The policy believes it. */
export interface Principal {
  id: string;
  roles?: readonly string[];
  scopes?: readonly string[];
  claims?: object;
}

export interface ScopeOptions {
  /** The name of the tools' server, for server/name keys in the settings. */
  server?: string;
  /** The folder that relative paths start from. The default is the working directory. */
  root?: string;
  /** The conversation. The default is the framework's, or else one for this guard. */
  session?: string;
  principal?: Principal;
  /** What rules read as input.context. Never take it from an agent. */
  context?: object;
}

/** What all requests of a guard say. */
export interface Scope {
  readonly cwd: string;
  readonly defaultSession: string;
  readonly session?: string;
  readonly principal?: ReturnType<typeof principalMessage>;
  readonly contextJson?: string;
  readonly server?: string;
  readonly origin?: string;
  readonly originLabel?: string;
}

export function changeScope(scope: Scope, { server, root, session, principal, context, ...unknown }: ScopeOptions): Scope {
  rejectUnknown(unknown, "option");
  for (const [name, value] of Object.entries({ server, root, session })) {
    if (value !== undefined && typeof value !== "string") throw new TypeError(`${name} must be a string`);
  }
  return {
    ...scope,
    server: server ?? scope.server,
    cwd: root === undefined ? scope.cwd : resolve(root),
    session: session ?? scope.session,
    principal: principal === undefined ? scope.principal : principalMessage(principal),
    contextJson: context === undefined ? scope.contextJson : encodeObject(context, "context"),
  };
}

export function principalMessage(principal: Principal): { id: string; roles: string[]; scopes: string[]; claimsJson: string } {
  if (!isObject(principal) || typeof principal.id !== "string") throw new TypeError("principal must be an object with an id");
  const { id, roles = [], scopes = [], claims, ...unknown } = principal;
  rejectUnknown(unknown, "field of a principal");
  if (!Array.isArray(roles) || !Array.isArray(scopes)) throw new TypeError("a principal's roles and scopes must be arrays");
  return { id, roles: [...roles], scopes: [...scopes], claimsJson: claims === undefined ? "" : encodeObject(claims, "claims") };
}

export function rejectUnknown(rest: object, what: string): void {
  const [name] = Object.keys(rest);
  if (name !== undefined) throw new TypeError(`there is no ${what} "${name}"`);
}

/** Returns the fields that a tool list shares with a call. */
export function partiesOf(scope: Scope): Pick<Question, "server" | "origin" | "originLabel" | "session" | "principal"> {
  const { server, origin, originLabel, principal } = scope;
  return { server, origin, originLabel, principal, session: scope.session ?? scope.defaultSession };
}

export function questionOf(scope: Scope, fields: Question): Question {
  return Object.assign(partiesOf(scope), { cwd: scope.cwd, contextJson: scope.contextJson }, fields);
}
