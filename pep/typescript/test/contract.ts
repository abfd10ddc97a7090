/** What every adapter must do. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";

import type { Guard } from "../src/index.ts";
import { decode } from "../src/json.ts";
import { record, start, TESTDATA } from "./point.ts";
import { type Args, CARD, MASKED, OWNER, Shop } from "./shop.ts";

export const ASKED = "the framework asks its user";
export const UNLISTED = "the framework knows no tool that was left out of its list";

export type Before = () => void | Promise<void>;

export interface Adapter {
  /** Returns what the agent is told. `before` runs between the listing of the tools and the call. */
  call(shop: Shop, guard: Guard, tool: string, args: Args, before?: Before): Promise<string>;
  /** Makes a call that the framework interrupts, and returns what answers it. */
  ask?(shop: Shop, guard: Guard, tool: string, args: Args): Promise<(guard: Guard, approve: boolean) => Promise<string>>;
  /** The framework reads numbers with JSON.parse before the guard sees them. */
  rounds?: boolean;
  /** The agent is not told the text of a tool's error. */
  hidesErrors?: boolean;
}

export function testContract(adapter: Adapter): void {
  async function setUp(t: TestContext, options?: Parameters<typeof start>[1]) {
    const point = await start(t, options);
    const [shop, guard] = [new Shop(), point.guard()];
    return { point, shop, guard, call: (tool: string, args: Args, before?: Before) => adapter.call(shop, guard, tool, args, before) };
  }

  test("allowed", async (t) => {
    const { point, shop, call } = await setUp(t);
    assert.equal(await call("echo", { n: 1 }), '{"n":1}');
    assert.deepEqual(shop.ran, [{ n: 1 }]);
    await point.expectOutcomes("ok");
  });

  test("denied", async (t) => {
    const { shop, call } = await setUp(t);
    assert.match(await call("load", { path: ".env" }), /rule path\.forbidden/);
    assert.deepEqual(shop.ran, []);
  });

  test("rewritten", async (t) => {
    const { shop, call } = await setUp(t);
    await call("query", { sql: "SELECT a FROM t", n: 2 ** 62 });
    assert.deepEqual(shop.ran, [{ sql: "SELECT a FROM t LIMIT 10", n: 2 ** 62 }]);
  });

  test("masked, or blocked", async (t) => {
    const { point, call } = await setUp(t);
    assert.equal(await call("echo", { to: OWNER }), `{"to":"${MASKED}"}`);
    assert.match(await call("echo", { pay: CARD }), /^[^4]*rule output\.blocked.*kind card\.$/);
    await point.expectOutcomes("ok", "ok");
  });

  test("an error is masked, and names its call", async (t) => {
    const { point, shop, guard, call } = await setUp(t);
    const { requests, decisions } = await record(guard);
    const told = await call("query", { sql: "SELECT 1 FROM t", do: "break" });
    assert.ok(!told.includes(OWNER) && (adapter.hidesErrors || told.includes(MASKED)), told);
    const [first, output, ...reports] = requests;
    assert.deepEqual([output?.stage, output?.tool, output?.failed, output?.session], ["output", "query", true, first?.session]);
    assert.deepEqual([output?.resultOf, output?.outcome, reports], [decisions[0]?.id, "error", []]);
    assert.deepEqual(JSON.parse(output?.argsJson ?? ""), shop.ran[0]);
    await point.expectOutcomes("error");
  });

  test("approved, or not", async (t) => {
    const { point, shop, call } = await setUp(t);
    const approved = call("archive", { n: 1 });
    await point.approval("pending");
    assert.deepEqual(shop.ran, []);
    await point.answer("approve", "ann", "bob");
    assert.equal(await approved, '{"n":1}');
    const denied = call("archive", { n: 2 });
    await point.answer("deny", "ann");
    assert.match(await denied, /rule approval\.denied/);
    assert.deepEqual(shop.ran, [{ n: 1 }]);
  });

  test("the approval times out", async (t) => {
    const { shop, call } = await setUp(t, { replace: ["timeout_seconds: 60", "timeout_seconds: 1"] });
    assert.match(await call("archive", {}), /rule approval\.timeout/);
    assert.deepEqual(shop.ran, []);
  });

  test("the decision times out", async (t) => {
    const { point, shop } = await setUp(t);
    assert.match(await adapter.call(shop, point.guard({ timeoutMs: 1000 }), "echo", {}, point.freeze), /rule pdp\.unavailable/);
    assert.deepEqual(shop.ran, []);
  });

  test("the decision point is gone", async (t) => {
    const { point, shop, call } = await setUp(t);
    assert.match(await call("echo", {}, point.stop), /rule pdp\.unavailable/);
    assert.deepEqual(shop.ran, []);
  });

  test("it agrees with the other adapters", async (t) => {
    const { point, shop, guard, call } = await setUp(t, { policy: "agreement/policy" });
    for (const line of readFileSync(join(TESTDATA, "agreement/calls.jsonl"), "utf8").trim().split("\n")) {
      const { tool, args, effect, rule, forwarded = args, hidden, exact } = JSON.parse(line);
      if (exact && adapter.rounds) continue;
      shop.ran = [];
      const told = await call(tool, decode(args) as Args);
      assert.equal(shop.ran.length, effect === "allow" ? 1 : 0, line);
      if (effect === "allow") assert.equal(told, forwarded.replace("ROOT", point.root));
      else if (told === ASKED) assert.equal(effect, "ask");
      else if (told === UNLISTED) assert.deepEqual([effect, await guard.filterTools([tool])], ["deny", []]);
      else assert.ok(told.includes(`rule ${rule}`) || (hidden && told.includes("Unknown tool")), `${line}: ${told}`);
    }
  });

  const ask = adapter.ask?.bind(adapter);
  if (ask === undefined) return;

  test("the user approves, and it counts once", async (t) => {
    const { point, shop, guard, call } = await setUp(t);
    const { requests, decisions } = await record(guard);
    const resume = await ask(shop, guard, "refund", { n: 1 });
    assert.deepEqual(shop.ran, []);
    assert.equal(await resume(guard, true), '{"n":1}');
    assert.deepEqual(decisions.slice(0, 2).map(({ rule }) => rule), ["tool.ask", "approval.resumed"]);
    assert.equal(requests[2]?.resultOf, decisions[1]?.id);
    assert.deepEqual(requests.slice(3).map(({ decisionId }) => decisionId), [decisions[0]?.id]);
    assert.deepEqual(await point.lines("approvals", "list", "--all"), []);
    assert.match(await call("refund", { n: 1 }), /rule rate\.limit/);
    assert.deepEqual(shop.ran, [{ n: 1 }]);
  });

  test("another process resumes", async (t) => {
    const { point, shop, guard } = await setUp(t);
    const resume = await ask(shop, guard, "refund", { n: 1 });
    assert.equal(await resume(point.guard(), true), '{"n":1}');
  });

  test("the user rejects", async (t) => {
    const { shop, guard } = await setUp(t);
    const resume = await ask(shop, guard, "refund", { n: 1 });
    await resume(guard, false);
    assert.deepEqual(shop.ran, []);
  });

  test("an ask can be kept from the user", async (t) => {
    const { point, shop } = await setUp(t);
    const call = adapter.call(shop, point.guard({ askUser: false }), "refund", {});
    await point.answer("approve", "ann");
    assert.equal(await call, "{}");
  });

  test("a repeated call ID counts again", async (t) => {
    const { call } = await setUp(t);
    assert.equal(await call("notify", {}), "{}");
    assert.match(await call("notify", {}), /rule rate\.limit/);
  });
}
