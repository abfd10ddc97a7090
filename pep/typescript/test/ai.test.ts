import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, jsonSchema, type ModelMessage, simulateReadableStream, streamText, tool, type ToolSet } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

import { protect } from "../src/ai.ts";
import type { Guard } from "../src/index.ts";
import { ASKED, type Before, testContract, UNLISTED } from "./contract.ts";
import { record, start } from "./point.ts";
import { type Args, CARD, MASKED, OWNER, Shop, TOOLS, VISIBLE } from "./shop.ts";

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

test("what a tool makes of its output or its error for the model is checked", async (t) => {
  const guard = (await start(t)).guard();
  const inputSchema = z.object({});
  const reads = async (echo: ToolSet[string]) => told(await generate({ echo }, guard, modelOf("echo", {})));
  const saying = (value: string) => tool({ inputSchema, execute: () => 1, toModelOutput: () => ({ type: "text", value }) });
  assert.equal(await reads(saying(OWNER)), MASKED);
  assert.match(await reads(saying(CARD)), /rule output\.blocked/);
  const error = Object.assign(new Error("failed"), { toString: () => OWNER });
  assert.equal(await reads(tool({ inputSchema, execute: (): Promise<string> => Promise.reject(error) })), "ToolFailed: failed");
});

test("an input that its schema has transformed is checked as the tool gets it", async (t) => {
  const guard = (await start(t)).guard();
  const inputSchema = z.object({
    day: z.iso.date().transform((text) => new Date(text)),
    spots: z.string().describe("File paths, with commas").transform((text) => text.split(",")),
  });
  const echo = tool({ inputSchema, execute: ({ day, spots }) => `${day.getTime()} ${spots.length}` });
  const reads = async (spots: string) => told(await generate({ echo }, guard, modelOf("echo", { day: "1970-01-01", spots })));
  assert.equal(await reads("a,b"), "0 2");
  assert.match(await reads("a,.env"), /rule path\.forbidden/);
});

for (const trustMessages of [true, false]) {
  test(`another process is told that a call has counted: ${trustMessages}`, async (t) => {
    const [point, tools] = [await start(t), toolsOf(new Shop())];
    const step = async (guard: Guard, messages: ModelMessage[]) => {
      const guarded = await protect(tools, guard, { trustMessages });
      return (await generateText({ model: modelOf("refund", {}), messages, ...guarded })).responseMessages;
    };
    const asked = await step(point.guard(), GO);
    const other = point.guard();
    const { requests } = await record(other);
    assert.equal(told(await step(other, answering(asked, true))), "{}");
    assert.equal(requests[0]?.resumes !== undefined, trustMessages); // which counts nothing, however late it comes
  });
}
