/** Carries values to JSON and back. Unlike JSON.stringify it drops nothing in silence, and a bigint stays exact. */
import { randomUUID } from "node:crypto";

export type JsonObject = Record<string, unknown>;

function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof value === "object" && value !== null && "toJSON" in value && typeof value.toJSON === "function";
}

export function isObject(value: unknown): value is JsonObject {
  return kindOf(value) === "Object";
}

/** Returns JSON text, or throws an error that names the place. `namesNaN` writes NaN and Infinity as strings. */
export function encode(value: unknown, place: string, namesNaN = false): string {
  try {
    return write(value, place, namesNaN);
  } catch (error) {
    throw error instanceof RangeError ? new TypeError(`${place} is too large or deep, or holds itself`) : error;
  }
}

export function encodeObject(value: unknown, place: string): string {
  if (!isObject(value)) throw new TypeError(`${place} must be an object, not ${kindOf(value)}`);
  return encode(value, place);
}

function write(value: unknown, place: string, namesNaN: boolean): string {
  if (typeof value === "string") return JSON.stringify(value.toWellFormed());
  if (typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value)) return String(value);
  if (value === null || value === undefined) return "null";
  if (typeof value === "number") {
    if (namesNaN) return `"${value}"`;
    throw new TypeError(`${place} is ${value}, which JSON has no number for`);
  }
  if (Array.isArray(value)) return `[${Array.from(value, (item, i) => write(item, `${place}[${i}]`, namesNaN)).join(",")}]`;
  if (value instanceof Uint8Array) return JSON.stringify(new TextDecoder().decode(value));
  if (hasToJson(value)) return write(value.toJSON(), place, namesNaN);
  if (!isObject(value)) throw new TypeError(`${place} is of the type ${kindOf(value)}, which cannot be written as JSON`);
  const members: string[] = [];
  for (const [key, member] of Object.entries(value)) {
    if (member !== undefined) members.push(`${write(key, place, namesNaN)}:${write(member, `${place}.${key}`, namesNaN)}`);
  }
  return `{${members.join(",")}}`;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function isRounded(token: string): boolean {
  return /^-?\d{16,}$/.test(token) && String(Number(token)) !== token;
}

/** Reads an integer as a bigint if a number would change its digits. */
export function decode(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const mark = randomUUID();
  const marked = text.replace(TOKEN, (token) => (isRounded(token) ? `"${mark}${token}"` : token));
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/**
 * Gives decoded JSON the types of the value that it was made from, where they still fit.
 * Objects and arrays are always new, so a later change to the caller's own is not forwarded.
 */
export function restore(checked: unknown, original: unknown): unknown {
  if (typeof original === "bigint") return Number.isInteger(checked) ? BigInt(String(checked)) : checked;
  if (typeof original !== "object" || original === null) return checked;
  if (original instanceof Uint8Array || hasToJson(original)) {
    if (encode(original, "the value", true) === encode(checked, "the value")) return original;
    return original instanceof Uint8Array && typeof checked === "string" ? Buffer.from(checked) : checked;
  }
  if (Array.isArray(checked) && Array.isArray(original)) return checked.map((item, i) => restore(item, original[i]));
  if (!isObject(checked) || !isObject(original)) return checked;
  return Object.fromEntries(Object.entries(checked).map(([key, member]) => [key, restore(member, original[key])]));
}
