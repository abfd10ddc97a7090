/** Guards a server of the official MCP SDK: `protect(server, guard)`. */
import { randomUUID } from "node:crypto";

import type { AuthInfo } from "@modelcontextprotocol/sdk/server/auth/types.js";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { ErrorCode, type JSONRPCRequest, type ListToolsResult, McpError } from "@modelcontextprotocol/sdk/types.js";

import { digest } from "./asks.ts";
import { Call, type Subject } from "./call.ts";
import { invalid, messageOf, Refused } from "./errors.ts";
import type { DecideResponse } from "./generated/interlock/v1/decision_pb.ts";
import { type GuardFor, type Parts, partsOf } from "./guard.ts";
import { isObject, type JsonObject } from "./json.ts";
import { describe, visibleTools } from "./listing.ts";
import { askUser, type Extra, sendProgress } from "./mcp-hold.ts";
import { Outbox } from "./mcp-sent.ts";
import { checkMessage, type Form, PLAIN } from "./output.ts";
import { type Principal, principalMessage } from "./scope.ts";

type Handler = (request: JSONRPCRequest, extra: Extra) => Promise<unknown>;

// The SDK has no middleware, and keeps both of these private.
const HANDLERS = "_requestHandlers";
const INFO = "_serverInfo";

/** Guards the server's tools, resources and prompts, whether they are added before or after. */
export function protect(server: McpServer | Server, guard: GuardFor<Extra>): void {
  const inner = "server" in server ? server.server : server;
  const handlers: unknown = Reflect.get(inner, HANDLERS);
  if (handlers instanceof GuardedHandlers) throw new TypeError("this server is guarded already");
  if (!(handlers instanceof Map)) throw new TypeError("this is no server of @modelcontextprotocol/sdk 1.x");
  Reflect.set(inner, HANDLERS, new GuardedHandlers(handlers, inner, guard));
}

/** Keeps the code and the data of an error, which the SDK sends with its message. */
const FORM: Form = {
  ...PLAIN,
  showError: (error) => {
    const { code, data } = Object(error);
    return { message: messageOf(error), code, data };
  },
  readError: (masked) => Object.assign(new Error(), masked),
};

const sessionNames = new WeakMap<object, string>();

/** The SDK's table of handlers, which guards each as it is looked up. */
class GuardedHandlers extends Map<string, Handler> {
  readonly #server: Server;
  readonly #guard: GuardFor<Extra>;
  readonly #outbox: Outbox;
  readonly #schemas = new Map<string, unknown>();

  constructor(handlers: Map<string, Handler>, server: Server, guard: GuardFor<Extra>) {
    super(handlers);
    this.#server = server;
    this.#guard = guard;
    this.#outbox = new Outbox(server);
  }

  override get(method: string): Handler | undefined {
    const own = this.#own(method);
    if (own === undefined) return undefined;
    switch (method) {
      case "tools/list":
        return (request, extra) => this.#listTools(own, request, extra).catch(withhold);
      case "tools/call":
        return (request, extra) => this.#callTool(own, request, extra);
      case "resources/read":
        return (request, extra) => this.#readResource(own, request, extra).catch(withhold);
      case "prompts/get":
        return (request, extra) => this.#getPrompt(own, request, extra).catch(withhold);
      default:
        return own;
    }
  }

  #own(method: string): Handler | undefined {
    return super.get(method) ?? (this.#server.fallbackRequestHandler as Handler | undefined);
  }

  #parts(extra: Extra): Parts {
    const parts = partsOf(this.#guard, extra);
    const { name }: { name: string } = Reflect.get(this.#server, INFO);
    const scope = {
      ...parts.scope,
      origin: digest(name),
      originLabel: name,
      defaultSession: this.#session(extra) ?? parts.scope.defaultSession,
      principal: parts.scope.principal ?? (extra.authInfo && principalMessage(callerOf(extra.authInfo))),
    };
    return { ...parts, scope };
  }

  /** Is undefined on stateless HTTP, which has a new transport for each request. */
  #session(extra: Extra): string | undefined {
    const transport = this.#server.transport;
    if (extra.sessionId !== undefined || extra.requestInfo !== undefined || transport === undefined) return extra.sessionId;
    if (!sessionNames.has(transport)) sessionNames.set(transport, `mcp-${randomUUID()}`);
    return sessionNames.get(transport);
  }

  async #listTools(own: Handler, request: JSONRPCRequest, extra: Extra): Promise<ListToolsResult> {
    const page = (await own(request, extra)) as ListToolsResult;
    const { point, scope } = this.#parts(extra);
    const described = page.tools.map((tool) => ({ name: tool.name, schema: tool.inputSchema, definition: tool }));
    const visible = await visibleTools(point, scope, described);
    for (const { name, schema } of described) this.#schemas.set(name, schema);
    const tools = visible.map(([{ definition }, listing]) => ({
      ...definition,
      ...(listing.rulesNote && { description: describe(definition.description, listing) }),
      ...(listing.outputSchemaJson && { outputSchema: JSON.parse(listing.outputSchemaJson) }),
    }));
    return { ...page, tools };
  }

  /** Lists the tools if the client has not, which also has their definitions pinned or compared. */
  async #schemaOf(name: string, extra: Extra): Promise<unknown> {
    const own = this.#own("tools/list");
    let cursor: string | undefined;
    do {
      if (own === undefined || this.#schemas.has(name)) break;
      const request = { jsonrpc: "2.0" as const, id: extra.requestId, method: "tools/list", params: { cursor } };
      cursor = (await this.#listTools(own, request, extra)).nextCursor;
    } while (cursor !== undefined);
    return this.#schemas.get(name);
  }

  async #callTool(own: Handler, request: JSONRPCRequest, extra: Extra): Promise<unknown> {
    const tool = request.params?.name as string;
    try {
      const subject = { tool, args: request.params?.arguments, schema: await this.#schemaOf(tool, extra) };
      return await this.#serve(own, request, extra, subject);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (error.decision.hidden) throw new McpError(ErrorCode.InvalidParams, `Unknown tool: ${tool}`);
      return { content: [{ type: "text", text: error.message }], isError: true, _meta: refusalData(error) };
    }
  }

  #readResource(own: Handler, request: JSONRPCRequest, extra: Extra): Promise<unknown> {
    return this.#serve(own, request, extra, { kind: "resource", tool: "", args: { uri: request.params?.uri } });
  }

  #getPrompt(own: Handler, request: JSONRPCRequest, extra: Extra): Promise<unknown> {
    return this.#serve(own, request, extra, { kind: "prompt", tool: request.params?.name as string, args: request.params?.arguments });
  }

  async #serve(own: Handler, request: JSONRPCRequest, extra: Extra, subject: Subject): Promise<unknown> {
    if (request.params?.task !== undefined) {
      throw new Refused(invalid("the result of a task cannot be checked, so send it without `task`"));
    }
    const { point, scope } = this.#parts(extra);
    const call = new Call(point, scope, subject);
    const { _meta: meta, signal } = extra;
    if (typeof meta?.traceparent === "string") call.question.trace = { traceparent: meta.traceparent };
    this.#outbox.check = (params) => checkMessage(point, scope, params);

    const run = (checked: JsonObject) => {
      const changes = subject.kind === "resource" ? { uri: checked.uri } : { arguments: checked };
      return own({ ...request, params: { ...request.params, ...changes } }, extra);
    };
    const whileHeld = async (asked: DecideResponse, ended: AbortSignal) => {
      sendProgress(extra, ended);
      if (asked.approvalPrompt === "" || this.#server.getClientCapabilities()?.elicitation === undefined) return;
      const approve = await askUser(extra, asked, ended);
      if (approve !== undefined) await point.answerPrompt({ approvalId: asked.approvalId, approve, principal: scope.principal });
    };
    return call.run(run, { form: FORM, signal, whileHeld }).finally(() => this.#outbox.sent);
  }
}

/** Leaves out the rest of `extra`, in which servers often keep credentials. */
function callerOf({ clientId, scopes, extra = {} }: AuthInfo): Principal {
  const claims = isObject(extra.claims) ? extra.claims : undefined;
  const { sub, roles } = claims ?? extra;
  const names = Array.isArray(roles) ? roles.filter((role) => typeof role === "string") : [];
  return { id: typeof sub === "string" ? sub : clientId, roles: names, scopes, claims };
}

function refusalData({ decision: { id, effect, rule } }: Refused): JsonObject {
  return { "interlock/decision": { id, effect, rule } };
}

function withhold(error: unknown): never {
  throw error instanceof Refused ? new McpError(ErrorCode.InternalError, error.message, refusalData(error)) : error;
}
