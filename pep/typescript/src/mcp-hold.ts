/** Keeps an MCP client informed while its call waits for a person. */
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { ElicitResultSchema, type ServerNotification, type ServerRequest } from "@modelcontextprotocol/sdk/types.js";

import type { DecideResponse } from "./generated/interlock/v1/decision_pb.ts";
import { asOwn } from "./mcp-sent.ts";

export type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

const PROGRESS_MS = 5000;
const PROGRESS_STEP = 2 ** -20; // progress must rise, and steps this small leave room for the tool's own

export function sendProgress({ _meta: meta, sendNotification }: Extra, ended: AbortSignal): void {
  const progressToken = meta?.progressToken;
  if (progressToken === undefined) return;
  let progress = 0;
  const send = () => {
    progress += PROGRESS_STEP;
    const params = { progressToken, progress, message: "Waiting for a person to approve this call" };
    sendNotification(asOwn({ method: "notifications/progress", params })).catch(() => {}); // the call can wait without it
  };
  const timer = setInterval(send, PROGRESS_MS);
  ended.addEventListener("abort", () => clearInterval(timer));
  send();
}

/** Returns the user's answer, or nothing if the approval is left to the other channels. */
export async function askUser(extra: Extra, asked: DecideResponse, ended: AbortSignal): Promise<boolean | undefined> {
  // The form has a field, so that a client which accepts every form by itself approves nothing.
  const approve = { type: "boolean", title: "Approve", default: false } as const;
  const requestedSchema = { type: "object" as const, properties: { approve }, required: ["approve"] };
  const request = { method: "elicitation/create" as const, params: { message: asked.approvalPrompt, requestedSchema } };
  // The SDK would send a cancellation even after the answer.
  const open = new AbortController();
  const dismiss = () => open.abort();
  ended.addEventListener("abort", dismiss);
  try {
    const options = { signal: open.signal, timeout: (asked.holdSeconds + 1) * 1000 };
    const { action, content } = await extra.sendRequest(asOwn(request), ElicitResultSchema, options);
    return action === "cancel" ? undefined : action === "accept" && content?.approve === true;
  } catch {
    return undefined;
  } finally {
    ended.removeEventListener("abort", dismiss);
  }
}
