/** Asks which tools an agent is to see. */
import type { ToolVisibility } from "./generated/interlock/v1/decision_pb.ts";
import { encode } from "./json.ts";
import type { Point } from "./point.ts";
import { partiesOf, type Scope } from "./scope.ts";

export interface Described {
  name: string;
  schema?: unknown;
  /** All of the tool. It is pinned on first sight. */
  definition?: unknown;
}

/** Returns the visible tools, each with how to list it. It throws Refused if the decision point fails. */
export async function visibleTools<T extends Described>(point: Point, scope: Scope, tools: T[]): Promise<[T, ToolVisibility][]> {
  const messages = tools.map(({ name, schema, definition }) => ({
    name,
    inputSchemaJson: schema === undefined ? "" : encode(schema, `the schema of ${name}`),
    definitionJson: definition === undefined ? "" : encode(definition, `the definition of ${name}`),
  }));
  const listings = await point.filterTools({ ...partiesOf(scope), tools: messages });
  return tools.flatMap((tool, i) => (listings[i]?.visible ? [[tool, listings[i]]] : []));
}

/** Adds the line with a tool's rules, if the policy asks for one. */
export function describe(description: string | undefined, listing: ToolVisibility): string {
  return [description, listing.rulesNote].filter(Boolean).join("\n\n");
}
