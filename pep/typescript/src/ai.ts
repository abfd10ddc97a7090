/** Guards the tools of Vercel's AI SDK: `generateText({ model, prompt, ...(await protect(tools, guard)) })`. */
import { asSchema, type ModelMessage, type Tool, type ToolApprovalStatus, type ToolSet } from "ai";

import { schemaFor } from "./ai-schema.ts";
import { Call } from "./call.ts";
import { Refused } from "./errors.ts";
import { type Guard, type Parts, partsOf } from "./guard.ts";
import { describe, visibleTools } from "./listing.ts";
import { checkMessage } from "./output.ts";

type Approval = (
  input: unknown,
  options: { toolCallId: string; messages: ModelMessage[]; toolContext: unknown },
) => Promise<ToolApprovalStatus>;

/** Options for `generateText`, `streamText` or an agent. */
export interface Protected<Tools extends ToolSet> {
  /** The tools that the policy shows. The others are absent. */
  tools: Tools;
  toolApproval: { [Name in keyof Tools]: Approval };
}

export interface ProtectOptions {
  /** No client can write or resend the messages, so a call that they show as approved has counted already. */
  trustMessages?: boolean;
}

/**
 * Filters the tools, and guards those that are left. An ask is a tool approval request. For a session or a caller,
 * give it `guard.using({ session, principal })`.
 */
export async function protect<Tools extends ToolSet>(tools: Tools, guard: Guard, { trustMessages = false }: ProtectOptions = {}): Promise<Protected<Tools>> {
  const parts = partsOf(guard, undefined);
  const described = [];
  for (const [name, tool] of Object.entries<Tool>(tools)) {
    if (tool.execute === undefined) {
      throw new TypeError(`${name} has no execute function, so it cannot be guarded: add it to the tools that protect returns`);
    }
    described.push({ name, tool, schema: await asSchema(tool.inputSchema).jsonSchema });
  }
  const guarded: Record<string, Tool> = {};
  const toolApproval: Record<string, Approval> = {};
  for (const [{ name, tool, schema }, listing] of await visibleTools(parts.point, parts.scope, described)) {
    const { execute, approval } = guardTool(parts, { name, tool, schema }, trustMessages);
    const toModelOutput = guardModelOutput(parts, name, tool);
    const own = tool.description;
    const description: Tool["description"] =
      typeof own === "function" ? (options) => describe(own(options), listing) : describe(own, listing);
    guarded[name] = { ...tool, execute, toModelOutput, ...(listing.rulesNote && { description }) } as Tool;
    toolApproval[name] = approval;
  }
  return { tools: guarded, toolApproval } as Protected<Tools>;
}

function guardTool(
  { point, scope, asks }: Parts,
  { name, tool, schema }: { name: string; tool: Tool; schema: unknown },
  trustMessages: boolean,
): { execute: Tool["execute"]; approval: Approval } {
  const callOf = async (args: unknown) => new Call(point, scope, { tool: name, args, schema: await schemaFor(tool, schema, args) });

  const approval: Approval = async (input, { toolCallId, messages, toolContext }) => {
    const fresh = await callOf(input);
    fresh.question.noWait = true; // the SDK decides all calls of a step before it runs any
    const wasInterrupted = trustMessages ? isApproved(messages, toolCallId) : undefined;
    const call = await asks.decide(fresh, toolCallId, { canAskUser: true, wasInterrupted });
    if (call.decision?.effect === "deny") {
      point.logRefusal(call.question, call.decision);
      return { type: "denied", reason: call.decision.message };
    }
    asks.keep(call, toolCallId);
    if (call.asksUser) return { type: "user-approval", reason: call.decision?.message };
    const own = tool.needsApproval;
    const needs = typeof own === "function" ? await own(input, { toolCallId, messages, context: toolContext }) : own;
    return needs ? "user-approval" : "not-applicable";
  };

  const execute: Tool["execute"] = async (input, options) => {
    const userAgrees = isApproved(options.messages, options.toolCallId);
    const call = await asks.decide(await callOf(input), options.toolCallId, { canAskUser: userAgrees });
    const run = (checked: unknown) => lastOutput(tool.execute?.(checked, options));
    return call.run(run, { signal: options.abortSignal, userAgrees });
  };
  return { execute, approval };
}

/** The model reads what this makes, which need not come from the result's JSON. */
function guardModelOutput({ point, scope }: Parts, name: string, tool: Tool): Tool["toModelOutput"] {
  const own = tool.toModelOutput?.bind(tool);
  if (own === undefined) return undefined;
  return async (options) => {
    const output = await own(options);
    try {
      return await checkMessage(point, scope, output, name);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      return { type: "error-text", value: error.message };
    }
  };
}

/** Reports whether the messages end in the user's yes to this call. */
function isApproved(messages: ModelMessage[], toolCallId: string): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return false;
  const approved = last.content.flatMap((part) => (part.type === "tool-approval-response" && part.approved ? [part.approvalId] : []));
  return messages
    .flatMap((message) => (message.role === "assistant" && typeof message.content !== "string" ? message.content : []))
    .some((part) => part.type === "tool-approval-request" && part.toolCallId === toolCallId && approved.includes(part.approvalId));
}

/** Holds back the preliminary outputs of a tool that streams, since only its last is checked. */
async function lastOutput(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (const output of result as AsyncIterable<unknown>) last = output;
  return last;
}
