/** Asks a decision point, and turns every failure into a deny. */
import type { Client, Request } from "./client.ts";
import { cancelled, messageOf, Refused, unavailable } from "./errors.ts";
import type { DecideResponse, ToolVisibility } from "./generated/interlock/v1/decision_pb.ts";

/** A request as this package builds it: a plain object. */
export type Question = Exclude<Request<"decide">, { $typeName: string }>;

// An approval is withdrawn only if the wait for it has reached the decision point.
const ARRIVAL_MS = 250;
const MAX_REPORTED = 10_000;

export class Point {
  readonly #log: (line: string) => void;
  readonly #client: Promise<Client>;
  readonly #limit: { timeoutMs: number };
  readonly #reported = new Set<string>();

  constructor(client: Promise<Client>, timeoutMs: number, log: (line: string) => void) {
    this.#client = client;
    this.#limit = { timeoutMs };
    this.#log = log;
  }

  /** Takes the outcome out of a question once that has been reported. */
  async decide(question: Question): Promise<DecideResponse> {
    try {
      const client = await this.#client;
      const answer = usable(await client.decide(question, this.#limit));
      if (answer.reported) question.outcome = "";
      return answer;
    } catch (error) {
      return unavailable(error, question.stage === "output");
    }
  }

  /** Waits for a person, and returns the decision that follows. The signal withdraws the approval. */
  async hold(call: Question, asked: DecideResponse, signal: AbortSignal | undefined): Promise<DecideResponse> {
    this.#log(`${JSON.stringify(call.tool)} waits for a person: run interlock approvals approve ${asked.approvalId}`);
    const wait = new AbortController();
    const arrival = Date.now() + ARRIVAL_MS;
    const withdraw = () => setTimeout(() => wait.abort(), Math.max(0, arrival - Date.now()));
    if (signal?.aborted) withdraw();
    signal?.addEventListener("abort", withdraw);
    try {
      const client = await this.#client;
      const options = { timeoutMs: this.#limit.timeoutMs + asked.holdSeconds * 1000, signal: wait.signal };
      return usable((await client.awaitApproval({ approvalId: asked.approvalId, call }, options)).decision);
    } catch (error) {
      return wait.signal.aborted ? cancelled() : unavailable(error);
    } finally {
      signal?.removeEventListener("abort", withdraw);
    }
  }

  /** Has one answer for each tool, and logs each hidden one once. It throws Refused if the decision point fails. */
  async filterTools(request: Request<"filterTools">): Promise<ToolVisibility[]> {
    const asked = request.tools ?? [];
    if (asked.length === 0) return [];
    try {
      const client = await this.#client;
      const { tools } = await client.filterTools(request, this.#limit);
      if (tools.length !== asked.length || tools.some((tool, i) => tool.name !== asked[i]?.name)) {
        throw new Error("its answer is not about the tools in the question");
      }
      for (const tool of tools) if (!tool.visible) this.#logOnce(`hiding the tool ${JSON.stringify(tool.name)}: ${tool.reason}`);
      return tools;
    } catch (error) {
      this.#log(`cannot filter the tool list: ${messageOf(error)}`);
      throw new Refused(unavailable(error));
    }
  }

  async answerPrompt(request: Request<"answerPrompt">): Promise<void> {
    try {
      const client = await this.#client;
      await client.answerPrompt(request, this.#limit);
    } catch (error) {
      this.#log(`the user's answer to approval ${request.approvalId} was not taken: ${messageOf(error)}`);
    }
  }

  async report(decisionId: string, outcome: "ok" | "error" | "cancelled"): Promise<void> {
    try {
      const client = await this.#client;
      await client.reportOutcome({ decisionId, outcome }, this.#limit);
    } catch (error) {
      this.#log(`the outcome of decision ${decisionId} is not on record: ${messageOf(error)}`);
    }
  }

  /** Throws Refused unless the decision allows. */
  enforce(question: Question, decision: DecideResponse): void {
    if (decision.effect !== "allow") {
      this.logRefusal(question, decision);
      throw new Refused(decision);
    }
    if (decision.shadow !== undefined && decision.shadow.effect !== "allow") {
      this.#log(`shadow mode did not refuse ${placeOf(question)}: ${decision.shadow.rule}`);
    }
  }

  logRefusal(question: Question, decision: DecideResponse): void {
    this.#log(`refused ${placeOf(question)}: ${decision.rule}: ${decision.reason}`);
  }

  #logOnce(line: string): void {
    if (this.#reported.has(line) || this.#reported.size >= MAX_REPORTED) return;
    this.#reported.add(line);
    this.#log(line);
  }
}

function placeOf({ tool = "", stage = "tool" }: Question): string {
  return `${JSON.stringify(tool)} at the ${stage} gate`;
}

function usable(answer: DecideResponse | undefined): DecideResponse {
  if (answer === undefined || !["allow", "ask", "deny"].includes(answer.effect)) {
    throw new Error(`its answer has the effect ${JSON.stringify(answer?.effect)}`);
  }
  if (answer.args !== undefined || answer.result !== undefined || (answer.argsJson !== "" && answer.argsJson[0] !== "{")) {
    throw new Error("its answer is not in the form of the question");
  }
  return answer;
}
