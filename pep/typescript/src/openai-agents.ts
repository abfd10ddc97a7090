/** Guards an agent of the OpenAI Agents SDK: `protect(agent, guard)`. */
import type { Agent, FunctionTool, RunContext, Tool } from "@openai/agents";
import { getFunctionToolDisplayName } from "@openai/agents/utils";

import { Call } from "./call.ts";
import { invalid, Refused } from "./errors.ts";
import { type GuardFor, partsOf } from "./guard.ts";
import { encode, isObject, restore } from "./json.ts";
import { describe, visibleTools } from "./listing.ts";
import { type Form, PLAIN } from "./output.ts";

type AnyAgent = Agent<any, any>;
type AnyFunction = FunctionTool<any, any, any>;
type Source = GuardFor<RunContext<any>>;

export interface ProtectOptions {
  /** The names of hosted, shell, patch and computer tools to leave as they are. */
  unguarded?: readonly string[];
}

/**
 * Guards the function tools and the MCP tools of this agent and its clones, and returns it.
 *
 * An ask is one of the run's `interruptions`. Agents that it hands off to need their own `protect`. Other kinds of
 * tool cannot be checked, and are an error unless `unguarded` names them.
 */
export function protect<A extends AnyAgent>(agent: A, guard: Source, { unguarded = [] }: ProtectOptions = {}): A {
  if (Object.hasOwn(agent, "getAllTools")) throw new TypeError(`the agent ${agent.name} is guarded already`);
  requireFunctions(agent.tools, unguarded);
  const ownTools = agent.getAllTools.bind(agent);
  const ownClone = agent.clone.bind(agent);

  const getAllTools: AnyAgent["getAllTools"] = async (context, ...rest) => {
    const tools = await ownTools(context, ...rest);
    requireFunctions(tools, unguarded);
    const { point, scope } = partsOf(guard, context);
    const functions = tools.filter((tool) => tool.type === "function");
    const described = functions.map((tool) => ({ name: tool.name, schema: tool.parameters, tool }));
    const visible = await visibleTools(point, scope, described);
    const guarded = visible.map(([{ tool }, listing]) => guardTool(tool, guard, describe(tool.description, listing)));
    return [...guarded, ...tools.filter((tool) => tool.type !== "function")];
  };
  const clone: AnyAgent["clone"] = (config) => protect(ownClone(config), guard, { unguarded });
  return Object.defineProperties(agent, { getAllTools: { value: getAllTools }, clone: { value: clone } });
}

function requireFunctions(tools: Tool<any>[], unguarded: readonly string[]): void {
  const other = tools.find((tool) => tool.type !== "function" && !unguarded.includes(tool.name));
  if (other !== undefined) {
    throw new TypeError(`${other.name} is no function tool, so it cannot be guarded: remove it, or list it in unguarded`);
  }
}

function guardTool(tool: AnyFunction, source: Source, description: string): AnyFunction {
  const toolName = approvalName(tool);
  const isApproved = (context: RunContext, callId: string) => context.isToolApproved({ toolName, callId }) === true;

  const decide = (context: RunContext, args: unknown, callId: string, canAskUser: boolean) => {
    const { point, scope, asks } = partsOf(source, context);
    const call = new Call(point, scope, { tool: tool.name, args, schema: tool.parameters });
    // After alwaysApprove, any ID is approved, and no call is interrupted.
    const wasInterrupted = isApproved(context, callId) && !isApproved(context, "");
    return asks.decide(call, callId, { canAskUser, wasInterrupted });
  };

  const needsApproval: AnyFunction["needsApproval"] = async (context, args, callId = "") => {
    const call = await decide(context, args, callId, true);
    partsOf(source, context).asks.keep(call, callId);
    if (call.asksUser || call.decision?.effect === "deny") return call.asksUser;
    return tool.needsApproval(context, args, callId);
  };

  const invoke: AnyFunction["invoke"] = async (context, input, details) => {
    const callId = details?.toolCall?.callId ?? "";
    const userAgrees = isApproved(context, callId);
    const run = (checked: unknown) => tool.invoke(context, encode(checked, "args"), details);
    try {
      const call = await decide(context, parse(input), callId, userAgrees);
      return await call.run(run, { form: FORM, signal: details?.signal, userAgrees });
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (tool.outputSchema === undefined) return error.decision.hidden ? `Unknown tool: ${tool.name}` : error.message;
      if (!tool.errorFunction) throw error; // a text would not fit the schema
      return tool.errorFunction(context, error, details);
    }
  };
  return Object.assign(Object.create(Object.getPrototypeOf(tool), Object.getOwnPropertyDescriptors(tool)), {
    description,
    needsApproval,
    invoke,
  });
}

/** Returns the key under which the SDK keeps the answers about a tool. */
function approvalName(tool: AnyFunction): string {
  const fullName = getFunctionToolDisplayName(tool) ?? tool.name;
  const namespace = fullName.slice(0, -`.${tool.name}`.length);
  if (namespace !== "") return JSON.stringify(["namespaced", namespace, tool.name]);
  return tool.deferLoading ? JSON.stringify(["deferred_top_level", tool.name]) : tool.name;
}

/** Reads arguments as the SDK does for `needsApproval` and for the tool. */
function parse(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    throw new Refused(invalid("the arguments are not JSON"));
  }
}

// The SDK catches a tool's error where no wrapper can see it, and by default answers with this.
const FAILURE = "An error occurred while running the tool.";

const IMAGE_KEYS = ["type", "image", "data", "mimeType", "mediaType", "detail", "annotations"];

const FORM: Form = {
  ...PLAIN,
  show: (result) => (isContent(result) ? { content: [result].flat() } : result),
  read: (masked, result) => (isContent(result) && isObject(masked) ? restore(masked.content, [result].flat()) : restore(masked, result)),
  isFailure: (result) => (typeof result === "string" ? result.startsWith(FAILURE) : PLAIN.isFailure(result)),
};

/** Reports whether a result consists of texts and images, as that of an MCP tool does. */
function isContent(result: unknown): boolean {
  const parts = [result].flat();
  return parts.length > 0 && parts.every((part) => isText(part) || isImage(part));
}

function isText(part: unknown): boolean {
  return isObject(part) && part.type === "text" && typeof part.text === "string";
}

/** A record with any other key may be data, whose fields the policy must see. */
function isImage(part: unknown): boolean {
  return isObject(part) && part.type === "image" && Object.keys(part).every((key) => IMAGE_KEYS.includes(key));
}
