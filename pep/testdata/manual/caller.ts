import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

import { Guard } from "interlock-pep";

const guard = new Guard("rules.yaml");

// EXAMPLE

assert.equal(text, "notes\n");
await ann.run("read_file", { path: ".env" }, console.log).catch((refusal) => console.log(refusal.rule));
