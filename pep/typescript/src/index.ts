/**
 * Guards an AI agent's tool calls with an Interlock policy. Start at {@link Guard}.
 *
 * `interlock-pep/mcp`, `/ai` and `/openai-agents` each guard one framework, which they need installed.
 */
export { Client, type CallOptions, type ClientOptions } from "./client.ts";
export { Refused, ToolFailed } from "./errors.ts";
export { Guard, type GuardFor, type GuardOptions, type RunOptions } from "./guard.ts";
export type { Principal, ScopeOptions } from "./scope.ts";
