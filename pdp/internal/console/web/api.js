// The admin API, and the session that it needs.
/** @import {Methods} from "interlock/admin" */
import { forgetTab } from "./storage.js";

export const root = "/console/";
const proofKey = "interlock.proof";

/** A refusal by the server, with gRPC's name for its code. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {string} code */
export const isRefusal = (error, code) => error instanceof Refusal && error.code === code;

/** @param {string} path @param {object} request @param {AbortSignal} [signal] */
export async function post(path, request, signal) {
  const headers = { "Content-Type": "application/json", "Interlock-Proof": localStorage.getItem(proofKey) ?? "" };
  const response = await fetch(root + path, { method: "POST", headers, body: JSON.stringify(request), signal }).catch((error) => {
    throw signal?.aborted ? error : new Refusal("Unavailable", "the server does not answer");
  });
  if (response.ok) return response.json();
  const isJSON = response.headers.get("Content-Type") === "application/json";
  const { code, message } = isJSON ? await response.json() : { code: "Unavailable", message: `${response.status}: ${(await response.text()).trim().slice(0, 200)}` };
  throw new Refusal(code, message);
}

/**
 * @template {keyof Methods} M
 * @param {M} method @param {Methods[M]["request"]} request @param {AbortSignal} [signal]
 * @returns {Promise<Methods[M]["response"]>}
 */
export const call = (method, request, signal) => post(`api/${method}`, request, signal);

/** @param {"token" | "finish"} way @param {Record<string, string>} credential */
export async function logIn(way, credential) {
  localStorage.setItem(proofKey, (await post(`auth/${way}`, credential)).proof);
}

export async function logOut() {
  await post("auth/logout", {});
  localStorage.removeItem(proofKey);
  forgetTab();
  location.assign(root);
}
