/** Chooses the schema that goes with a call. The AI SDK gives a tool its input as Zod, or the like, has transformed it. */
import { asSchema, type Tool } from "ai";

import { isObject, type JsonObject } from "./json.ts";

/** Returns the tool's schema if the input still fits that, and else only its outline. */
export async function schemaFor(tool: Tool, schema: unknown, input: unknown): Promise<unknown> {
  try {
    const again = await asSchema(tool.inputSchema).validate?.(input);
    return again?.success === false ? outline(schema) : schema;
  } catch {
    return outline(schema);
  }
}

/** Keeps what tells the policy which argument is which, and nothing that a value must fit. */
function outline(schema: unknown): JsonObject {
  if (!isObject(schema)) return {};
  const { description, format, properties, items } = schema;
  const members = Object.entries(isObject(properties) ? properties : {}).map(([name, member]) => [name, outline(member)]);
  const choices = [schema.anyOf, schema.oneOf, schema.allOf].filter(Array.isArray).flat();
  return {
    description,
    format,
    properties: Object.fromEntries(members),
    items: isObject(items) ? outline(items) : { description, format }, // a text may have been split
    anyOf: choices.length > 0 ? choices.map(outline) : undefined,
  };
}
