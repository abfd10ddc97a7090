// What the browser keeps for the console. Its storage may be full, or hold what another version wrote.

/** @param {Storage} storage @param {string} key @returns {any} */
export function read(storage, key) {
  try {
    return JSON.parse(storage.getItem(`interlock.${key}`) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

let isForgotten = false;

/** Removes the key for undefined. Returns whether there was room. @param {Storage} storage @param {string} key @param {unknown} value */
export function write(storage, key, value) {
  try {
    if (value === undefined) storage.removeItem(`interlock.${key}`);
    else if (!isForgotten) storage.setItem(`interlock.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** Drops what this tab has kept, and keeps nothing more. */
export function forgetTab() {
  isForgotten = true;
  sessionStorage.clear();
}
