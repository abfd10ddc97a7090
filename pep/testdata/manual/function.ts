import assert from "node:assert/strict";

// EXAMPLE

assert.equal(await read({ path: "notes.txt" }), "notes\n");
await read({ path: ".env" }).catch((refusal) => console.log(refusal.rule));
