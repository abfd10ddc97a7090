// JSON as it was written. JSON.parse would round large numbers and drop repeated keys, and
// a person must see what a tool will get.

/** @typedef {{text: string, raw: string} | {raw: string} | {items: Value[]} | {members: [string, Value][]}} Value */

const maxDepth = 32;

/** Returns nothing for what is not JSON, or is nested too deeply to lay out. @param {string} source @returns {Value | undefined} */
export function parse(source) {
  let at = 0;
  const skip = () => {
    while (" \t\r\n,:".includes(source[at] ?? "end")) at++;
    return source[at];
  };
  const string = () => {
    const start = at++;
    while (source[at] !== '"') at += source[at] === "\\" ? 2 : 1;
    const raw = source.slice(start, ++at);
    return { text: /** @type {string} */ (JSON.parse(raw)), raw };
  };
  /** @param {number} depth @returns {Value} */
  const value = (depth) => {
    const [first, start] = [skip(), at];
    if (depth > maxDepth) throw new RangeError("too deep");
    if (first === '"') return string();
    if (first !== "[" && first !== "{") {
      while (/[\w.+-]/.test(source[at] ?? "")) at++;
      return { raw: source.slice(start, at) };
    }
    /** @type {[string, Value][]} */
    const members = [];
    for (at++; !"]}".includes(skip() ?? "]"); ) members.push([first === "{" ? string().text : "", value(depth + 1)]);
    at++;
    return first === "{" ? { members } : { items: members.map(([, item]) => item) };
  };
  try {
    JSON.parse(source); // from here on it is known to be well formed
    return value(0);
  } catch {
    return undefined;
  }
}

/** @param {Value} value @param {string} margin @returns {string} */
function layOut(value, margin) {
  if ("raw" in value) return "text" in value ? JSON.stringify(value.text) : value.raw;
  const inner = `${margin}  `;
  const [open, close] = "items" in value ? "[]" : "{}";
  const parts = "items" in value ? value.items.map((item) => layOut(item, inner)) : value.members.map(([key, member]) => `${JSON.stringify(key)}: ${layOut(member, inner)}`);
  return parts.length === 0 ? `${open}${close}` : `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${margin}${close}`;
}

/** @param {string} source */
export function indent(source) {
  const value = parse(source);
  return value ? layOut(value, "") : source;
}
