/** A real `interlock serve`, and what an operator does with it. */
import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { mock, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { type DecideRequest, type DecideResponse } from "../src/generated/interlock/v1/decision_pb.ts";
import { PARTS } from "../src/guard.ts";
import { Guard, type GuardOptions } from "../src/index.ts";

export const TESTDATA = join(import.meta.dirname, "../../testdata");
export const exec = promisify(execFile);

const tokenOf = (name: string) => name.repeat(8);

export function scratch(t: TestContext): string {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "pep")));
  t.after(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export async function eventually<T>(find: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 20_000; Date.now() < deadline; await sleep(20)) {
    const found = await find();
    if (found) return found;
  }
  assert.fail(`this never held: ${String(find)}`);
}

/** Starts one on the tests' policy with some settings replaced, or on another folder. */
export async function start(t: TestContext, { policy = "packages", replace = ["", ""], flags = [] as string[] } = {}): Promise<Point> {
  const point = new Point();
  t.after(() => point.end());
  const folder = scratch(t);
  fs.cpSync(join(TESTDATA, policy), join(folder, "policy"), { recursive: true });
  const settings = join(folder, "policy/rules.yaml");
  fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace(replace[0]!, replace[1]!));
  await point.serve(folder, flags);
  return point;
}

export class Point {
  root = "";
  state = "";
  address = "";
  #child?: ChildProcess;
  #ended?: Promise<unknown>;
  #guards: Guard[] = [];

  async serve(folder: string, flags: string[]) {
    this.root = join(folder, "policy/work");
    this.state = join(folder, "state");
    fs.mkdirSync(this.root);
    const tokens = join(folder, "tokens");
    fs.writeFileSync(tokens, `ann ${tokenOf("ann")}\nbob ${tokenOf("bob")}\n`, { mode: 0o600 });
    const args = ["serve", "--private", "--policy", join(folder, "policy"), "--state", this.state, "--admin-tokens", tokens];
    const child = spawn("interlock", [...args, "--log-level=error", ...flags], { stdio: ["pipe", "pipe", "inherit"] });
    this.#child = child;
    this.#ended = once(child, "close");
    [this.address] = await once(createInterface(child.stdout), "line");
  }

  guard(options: GuardOptions = {}, address = this.address): Guard {
    const principal = { id: "agent-1", roles: ["dev"] };
    const guard = new Guard(address, { root: this.root, server: "shop", principal, log: () => {}, ...options });
    this.#guards.push(guard);
    return guard;
  }

  /** Waits for each thread, since one may still answer a call after the signal is sent. */
  freeze = () => {
    this.#child?.kill("SIGSTOP");
    const threads = `/proc/${this.#child?.pid}/task`;
    const runs = (id: string) => !fs.readFileSync(`${threads}/${id}/status`, "utf8").includes("State:\tT");
    while (fs.existsSync(threads) && fs.readdirSync(threads).some(runs)) continue;
  };

  stop = async () => {
    this.#child?.kill("SIGCONT");
    this.#child?.stdin?.end();
    await this.#ended;
  };

  async end() {
    await Promise.all(this.#guards.map((guard) => guard.close()));
    await this.stop();
  }

  async lines(...command: string[]): Promise<Record<string, string>[]> {
    const { stdout } = await exec("interlock", [...command, "--json", "--state", this.state]);
    return stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }

  approval(state: string): Promise<string> {
    return eventually(async () => (await this.lines("approvals", "list", "--all")).find((a) => a.state === state)?.id);
  }

  async answer(verb: string, ...people: string[]) {
    const id = await this.approval("pending");
    for (const name of people) {
      const env = { ...process.env, INTERLOCK_ADMIN_TOKEN: tokenOf(name) };
      await exec("interlock", ["approvals", verb, id, "--pdp", this.address], { env });
    }
  }

  async expectOutcomes(...wanted: string[]) {
    await eventually(async () => {
      const records = await this.lines("audit", "list", "--effect", "allow");
      return records.flatMap(({ stage, outcome }) => (stage === "tool" ? [outcome] : [])).join() === wanted.join();
    });
  }
}

/** Keeps what a guard asks of the real decision point, and may edit the decisions. */
export async function record(guard: Guard, edit: (decision: DecideResponse) => void = () => {}) {
  const client = await guard[PARTS].client;
  const [decide, report] = [client.decide.bind(client), client.reportOutcome.bind(client)];
  const requests: (Partial<DecideRequest> & { decisionId?: string })[] = [];
  const decisions: DecideResponse[] = [];
  mock.method(client, "decide", async (request: DecideRequest, options: object) => {
    requests.push(structuredClone(request));
    const decision = await decide(request, options);
    edit(decision);
    decisions.push(decision);
    return decision;
  });
  mock.method(client, "reportOutcome", (request: { decisionId: string }, options: object) => {
    requests.push(request);
    return report(request, options);
  });
  return { requests, decisions };
}
