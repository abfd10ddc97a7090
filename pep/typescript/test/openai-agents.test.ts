import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { Agent, MCPServerStdio, ModelBehaviorError, run, RunState, setTracingDisabled, tool, webSearchTool } from "@openai/agents";
import { toolNamespace, toolSearchTool } from "@openai/agents";
import type { AgentOptions, RunResult, Tool } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { z } from "zod";

import type { Guard } from "../src/index.ts";
import { protect } from "../src/openai-agents.ts";
import { ASKED, type Before, testContract, UNLISTED } from "./contract.ts";
import { start } from "./point.ts";
import { type Args, MASKED, OWNER, Shop, TOOLS, VISIBLE } from "./shop.ts";

setTracingDisabled(true);

function modelOf(name: string, args: Args, before?: Before): ScriptedModel {
  const respond = async () => {
    await before?.();
    return [functionCall(name, args, { callId: "1" })];
  };
  return new ScriptedModel([modelResponder(respond)]);
}

function toolsOf(shop: Shop): Tool[] {
  const parameters = { type: "object" as const, properties: {}, required: [], additionalProperties: true as const };
  return TOOLS.map((name) => tool({ name, description: "", parameters, strict: false, execute: (args) => shop.run(args as Args) }));
}

function agentOf(guard: Guard, model: ScriptedModel, options: Partial<AgentOptions>): Agent {
  return protect(new Agent({ name: "shop", model, toolUseBehavior: "stop_on_first_tool", ...options }), guard);
}

function told(result: RunResult<any, any>): string {
  if (result.interruptions.length > 0) return ASKED;
  const output = result.newItems.find((item) => item.type === "tool_call_output_item")?.output;
  return typeof output === "string" ? output : JSON.stringify(output);
}

/** Saves the run, and takes it up again with another agent. */
async function resume(asked: RunResult<any, any>, agent: Agent, approve: boolean): Promise<string> {
  assert.equal(told(asked), ASKED);
  const state = await RunState.fromString(agent, asked.state.toString());
  state[approve ? "approve" : "reject"](state.getInterruptions()[0]!);
  return told(await run(agent, state));
}

testContract({
  rounds: true,
  hidesErrors: true,
  async call(shop, guard, name, args, before) {
    try {
      return told(await run(agentOf(guard, modelOf(name, args, before), { tools: toolsOf(shop) }), "go"));
    } catch (error) {
      if (error instanceof ModelBehaviorError) return UNLISTED;
      throw error;
    }
  },
  async ask(shop, first, name, args) {
    const asked = await run(agentOf(first, modelOf(name, args), { tools: toolsOf(shop) }), "go");
    const model = new ScriptedModel([[assistantMessage("done")]]);
    return (guard, approve) => resume(asked, agentOf(guard, model, { tools: toolsOf(shop) }), approve);
  },
});

test("listing, also by a clone", async (t) => {
  const point = await start(t);
  const model = modelOf("load", { path: ".env" });
  const agent = agentOf(point.guard(), model, {}).clone({ tools: toolsOf(new Shop()) });
  assert.match(told(await run(agent, "go")), /rule path\.forbidden/);
  const shown = model.firstCall?.request.tools ?? [];
  assert.deepEqual(shown.map(({ name }) => name), VISIBLE);
  assert.match(JSON.stringify(shown), /at most 1\/hour/);
  await point.stop();
  await assert.rejects(run(agent, "go"), { rule: "pdp.unavailable" });
});

test("a tool's own approval and error text still apply", async (t) => {
  const guard = (await start(t)).guard();
  const notify = tool({
    name: "notify",
    description: "",
    parameters: z.object({}),
    needsApproval: true,
    execute: () => Promise.reject(new Error(OWNER)),
    errorFunction: (_, error) => String(error),
  });
  const agent = agentOf(guard, modelOf("notify", {}), { tools: [notify] });
  assert.equal(await resume(await run(agent, "go"), agent, true), `Error: ${MASKED}`);
});

test("calls that are always approved still count", async (t) => {
  const [point, tools] = [await start(t), toolsOf(new Shop())];
  const agent = agentOf(point.guard(), modelOf("refund", {}), { tools });
  const { state, interruptions } = await run(agent, "go");
  state.approve(interruptions[0]!, { alwaysApprove: true });
  const result = await run(agent, state);
  assert.equal(told(result), "{}");
  const model = new ScriptedModel([[functionCall("refund", {}, { callId: "2" })]]);
  assert.match(told(await run(agentOf(point.guard(), model, { tools }), "go", { context: result.runContext })), /rule rate\.limit/);
});

test("MCP tools are guarded, and can be approved", async (t) => {
  const script = `
    import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
    const server = new McpServer({ name: "shop", version: "1" });
    server.registerTool("refund", {}, () => ({ content: [{ type: "text", text: "${OWNER}" }] }));
    await server.connect(new StdioServerTransport());`;
  const cwd = join(import.meta.dirname, "..");
  const server = new MCPServerStdio({ name: "shop", command: process.execPath, args: ["--input-type=module", "-e", script], cwd, clientSessionTimeoutSeconds: 30 });
  await server.connect();
  t.after(() => server.close());
  const agent = agentOf((await start(t)).guard(), modelOf("refund", {}), { mcpServers: [server] });
  assert.deepEqual(JSON.parse(await resume(await run(agent, "go"), agent, true))[0], { type: "text", text: MASKED });
});

test("a yes reaches a tool that is in a namespace, or is loaded late", async (t) => {
  const guard = (await start(t, { replace: [", rate_limit: 1/hour}", "}"] })).guard();
  const options = { name: "refund", description: "", parameters: z.object({}), execute: () => "done" };
  const inShop = toolNamespace({ name: "shop", description: "A shop", tools: [tool(options)] });
  const first = agentOf(guard, new ScriptedModel([[functionCall("refund", {}, { callId: "1", namespace: "shop" })]]), { tools: inShop });
  assert.equal(await resume(await run(first, "go"), first, true), "done");

  const found = { type: "tool_search_output" as const, id: "s", status: "completed", execution: "server" as const, tools: [{ type: "function", name: "refund" }] };
  const model = new ScriptedModel([[found], [functionCall("refund", {}, { callId: "2" })]]);
  const tools = [toolSearchTool(), tool({ ...options, deferLoading: true })];
  const second = protect(new Agent({ name: "shop", model, tools, toolUseBehavior: "stop_on_first_tool" }), guard, { unguarded: ["tool_search"] });
  assert.equal(await resume(await run(second, "go"), second, true), "done");
});

test("field rules see the text beside an image", async (t) => {
  const guard = (await start(t, { replace: ["echo: {}", "echo: {output: {allowed_fields: [name]}}"] })).guard();
  const image = { type: "image", image: { data: Uint8Array.of(255), mediaType: "image/png" } };
  const execute = () => [{ type: "text", text: '{"name":"ann","pay":1}' }, image];
  const echo = tool({ name: "echo", description: "", parameters: z.object({}), execute });
  const { history } = await run(agentOf(guard, modelOf("echo", {}), { tools: [echo] }), "go");
  const output = history.find((item) => item.type === "function_call_result")?.output;
  assert.deepEqual([output].flat().slice(0, 2), [
    { type: "input_text", text: '{"name":"ann"}' },
    { type: "input_image", image: "data:image/png;base64,/w==" },
  ]);
});

test("a hosted tool must be named", async (t) => {
  const guard = (await start(t)).guard();
  const agent = new Agent({ name: "searcher", tools: [webSearchTool()] });
  assert.throws(() => protect(agent, guard), /web_search is no function tool/);
  assert.equal(protect(agent, guard, { unguarded: ["web_search"] }), agent);
});
