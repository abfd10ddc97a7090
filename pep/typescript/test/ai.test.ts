import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, jsonSchema, type ModelMessage, simulateReadableStream, streamText, tool, type ToolSet } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

import { protect } from "../src/ai.ts";
import type { Guard } from "../src/index.ts";
import { ASKED, type Before, testContract, UNLISTED } from "./contract.ts";
import { start } from "./point.ts";
import { type Args, MASKED, OWNER, Shop, TOOLS, VISIBLE } from "./shop.ts";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};
const finishReason = { unified: "tool-calls", raw: undefined } as const;
const GO: ModelMessage[] = [{ role: "user", content: "go" }];

/** Makes one call, and ends once it has the answer. */
function modelOf(toolName: string, args: Args, before?: Before): MockLanguageModelV4 {
  const call = { type: "tool-call", toolCallId: "1", toolName, input: JSON.stringify(args) } as const;
  return new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      await before?.();
      return { content: prompt.at(-1)?.role === "tool" ? [] : [call], finishReason, usage, warnings: [] };
    },
    doStream: async () => ({ stream: simulateReadableStream({ chunks: [call, { type: "finish", finishReason, usage }] }) }),
  });
}

function toolsOf(shop: Shop): ToolSet {
  return Object.fromEntries(TOOLS.map((name) => [name, tool({ inputSchema: jsonSchema<Args>({ type: "object" }), execute: shop.run })]));
}

function told(messages: ModelMessage[]): string {
  const results = messages.flatMap((message) => (message.role === "tool" ? message.content : []));
  const output = results.find((part) => part.type === "tool-result")?.output;
  if (output === undefined) return ASKED;
  const text = output.type === "execution-denied" ? String(output.reason) : String(output.value);
  return text.includes("unavailable tool") ? UNLISTED : text;
}

async function generate(tools: ToolSet, guard: Guard, model: MockLanguageModelV4, messages = GO): Promise<ModelMessage[]> {
  return (await generateText({ model, messages, ...(await protect(tools, guard)) })).responseMessages;
}

function answering(asked: ModelMessage[], approved: boolean): ModelMessage[] {
  const request = (asked[0]!.content as { type: string; approvalId: string }[]).find(({ type }) => type === "tool-approval-request");
  return [...GO, ...asked, { role: "tool", content: [{ type: "tool-approval-response", approvalId: request!.approvalId, approved }] }];
}

testContract({
  rounds: true,
  call: async (shop, guard, name, args, before) => told(await generate(toolsOf(shop), guard, modelOf(name, args, before))),
  async ask(shop, first, name, args) {
    const asked = await generate(toolsOf(shop), first, modelOf(name, args));
    assert.equal(told(asked), ASKED);
    return async (guard, approve) => told(await generate(toolsOf(shop), guard, modelOf(name, args), answering(asked, approve)));
  },
});

test("listing", async (t) => {
  const point = await start(t);
  const { tools } = await protect(toolsOf(new Shop()), point.guard());
  assert.deepEqual(Object.keys(tools), VISIBLE);
  assert.match(String(tools.notify?.description), /at most 1\/hour/);
  await assert.rejects(protect({ echo: tool({ inputSchema: z.object({}), outputSchema: z.string() }) }, point.guard()), /no execute/);
  await point.stop();
  await assert.rejects(protect(toolsOf(new Shop()), point.guard()), { rule: "pdp.unavailable" });
});

test("a tool that streams shows nothing unchecked", async (t) => {
  const echo = tool({
    inputSchema: z.object({ to: z.string() }),
    async *execute({ to }) {
      yield `writing to ${OWNER}`;
      yield `${to} is ${OWNER}`;
    },
  });
  const result = streamText({ model: modelOf("echo", { to: "it" }), prompt: "go", ...(await protect({ echo }, (await start(t)).guard())) });
  const outputs = [];
  for await (const part of result.fullStream) if (part.type === "tool-result") outputs.push(part.output);
  assert.deepEqual(outputs, [`it is ${MASKED}`]);
});

test("a tool's own approval still applies", async (t) => {
  const guard = (await start(t)).guard();
  const tools = { notify: tool({ inputSchema: z.object({}), needsApproval: true, execute: () => OWNER }) };
  const asked = await generate(tools, guard, modelOf("notify", {}));
  assert.equal(told(asked), ASKED);
  assert.equal(told(await generate(tools, guard, modelOf("notify", {}), answering(asked, true))), MASKED);
});

test("without toolApproval, an ask waits for an approver", async (t) => {
  const [point, shop] = [await start(t), new Shop()];
  const { tools } = await protect(toolsOf(shop), point.guard());
  const run = generateText({ model: modelOf("refund", {}), prompt: "go", tools });
  await point.approval("pending");
  assert.deepEqual(shop.ran, []);
  await point.answer("approve", "ann");
  assert.equal(told((await run).responseMessages), "{}");
});
