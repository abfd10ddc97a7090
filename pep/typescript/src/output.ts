/** Puts texts and results through the input and output gates. */
import { messageOf, Refused, ToolFailed, unavailable, unreadable } from "./errors.ts";
import { decode, encode, isObject, type JsonObject, restore } from "./json.ts";
import type { Point, Question } from "./point.ts";
import { questionOf, type Scope } from "./scope.ts";

/** How a framework's results and errors are shown to the output gate, and read back with masks. */
export interface Form {
  show(result: unknown): unknown;
  read(masked: unknown, result: unknown): unknown;
  isFailure(result: unknown): boolean;
  showError(error: unknown): unknown;
  readError(masked: unknown): unknown;
}

export const PLAIN: Form = {
  show: (result) => result,
  read: restore,
  isFailure: (result) => isObject(result) && result.isError === true,
  showError: (error) => (isObject(error) ? error : { message: messageOf(error), text: ownText(error) }),
  readError: (masked) => new ToolFailed(isObject(masked) ? textOf(masked) : encode(masked, "the error")),
};

/** Frameworks show a model `String(error)`, which a class may make of more than its message. */
function ownText(error: unknown): string | undefined {
  return error instanceof Error && error.toString !== Error.prototype.toString ? String(error) : undefined;
}

function textOf(error: JsonObject): string {
  return typeof error.message === "string" ? error.message : encode(error, "the error");
}

export async function checkText(point: Point, question: Question, text: string): Promise<string> {
  question.text = text.toWellFormed();
  const decision = await point.decide(question);
  point.enforce(question, decision);
  return decision.text ?? question.text;
}

/** Returns the same value if it may pass as it is, and else its JSON with the masks. */
export async function checkValue(point: Point, question: Question, value: unknown): Promise<unknown> {
  if (typeof value === "string") return checkText(point, question, value);
  try {
    question.resultJson = encode(value, "result", true);
  } catch (error) {
    point.enforce(question, unreadable(error));
  }
  const decision = await point.decide(question);
  point.enforce(question, decision);
  try {
    return decision.resultJson === "" ? value : decode(decision.resultJson);
  } catch {
    throw new Refused(unavailable("the result in its answer is not JSON", true));
  }
}

/** Checks what reaches a client or a model apart from a call's result. With a tool, that one's settings apply. */
export async function checkMessage<Value>(point: Point, scope: Scope, value: Value, tool = ""): Promise<Value> {
  const checked = await checkValue(point, questionOf(scope, { stage: "output", kind: "message", tool }), value);
  return checked === value ? value : (restore(checked, value) as Value);
}
