/**
 * Compares a guarded call with its three bare round trips: the call, its result and its outcome.
 * The two take turns, against one decision point, and each figure is a median.
 */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { create, type DescMessage, fromBinary, type MessageInitShape, type MessageShape, toBinary } from "@bufbuild/protobuf";
import grpc from "@grpc/grpc-js";

import { DecisionService } from "./src/generated/interlock/v1/decision_pb.ts";
import { Guard } from "./src/index.ts";

const WARM_UP = 1000;
const ROUNDS = 3000;

const root = mkdtempSync(join(tmpdir(), "root"));
const state = mkdtempSync(join(tmpdir(), "state"));
const point = spawn("interlock", ["serve", "--private", "--state", state], { cwd: root });
const [address] = await once(createInterface(point.stdout), "line");
const channel = new grpc.Client(address, grpc.credentials.createInsecure(), { "grpc.enable_channelz": 0 });
const guard = new Guard(address, { root, session: "s" });

function send<In extends DescMessage, Out extends DescMessage>(
  { name, input, output }: { name: string; input: In; output: Out },
  request: MessageInitShape<In>,
): Promise<MessageShape<Out>> {
  return new Promise((resolve, reject) => {
    channel.makeUnaryRequest(
      `/${DecisionService.typeName}/${name}`,
      (message) => Buffer.from(toBinary(input, message)),
      (bytes) => fromBinary(output, bytes),
      create(input, request),
      { deadline: Date.now() + 3000 },
      (error, response) => (response === undefined ? reject(error) : resolve(response)),
    );
  });
}

async function bare(): Promise<void> {
  const { decide } = DecisionService.method;
  const call = { tool: "read_file", cwd: root, session: "s" };
  const { id, effect, argsJson } = await send(decide, { ...call, id: randomUUID(), argsJson: '{"path":"notes.txt"}' });
  assert.equal(effect, "allow");
  await send(decide, { ...call, stage: "output", argsJson, resultJson: '{"lines":["one","two"]}', resultOf: id, outcome: "ok" });
}

function guarded(): Promise<unknown> {
  return guard.run("read_file", { path: "notes.txt" }, () => ({ lines: ["one", "two"] }));
}

async function microseconds(way: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await way();
  return (performance.now() - began) * 1000;
}

function median(times: number[]): number {
  return Math.round(times.slice(WARM_UP).toSorted((a, b) => a - b)[ROUNDS / 2] ?? NaN);
}

const bareTimes: number[] = [];
const guardedTimes: number[] = [];
for (let round = 0; round < WARM_UP + ROUNDS; round++) {
  bareTimes.push(await microseconds(bare));
  guardedTimes.push(await microseconds(guarded));
}
const ratio = median(guardedTimes) / median(bareTimes);
console.log(`TypeScript, run: bare ${median(bareTimes)} µs, guarded ${median(guardedTimes)} µs, ratio ${ratio.toFixed(2)}`);

channel.close();
await guard.close();
point.stdin.end();
await once(point, "close");
for (const folder of [root, state]) rmSync(folder, { recursive: true });
