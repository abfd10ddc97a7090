const whole = new Intl.NumberFormat();
const threeDigits = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** 64-bit numbers come as strings. @param {number | string} n */
export const number = (n) => whole.format(Number(n));

/** @param {number | string} n @param {string} noun */
export const counted = (n, noun) => `${number(n)} ${noun}${Number(n) === 1 ? "" : "s"}`;

/** @param {number} part @param {number} all */
export const percent = (part, all) => (all === 0 ? "–" : part > 0 && part / all < 0.001 ? "<0.1%" : `${Number(((100 * part) / all).toFixed(1))}%`);

/** @param {string | null} duration such as "1.5s" */
export const seconds = (duration) => parseFloat(duration ?? "0");

/** @param {string | null} duration */
export function latency(duration) {
  const s = seconds(duration);
  if (duration === null) return "–";
  return s < 0.001 ? `${threeDigits.format(s * 1e6)} µs` : s < 1 ? `${threeDigits.format(s * 1e3)} ms` : `${threeDigits.format(s)} s`;
}

/** A window, such as "minute" or "2 hours". @param {string} duration */
export function span(duration) {
  const [unit, length] = Object.entries({ day: 86_400, hour: 3600, minute: 60 }).find(([, length]) => seconds(duration) % length === 0) ?? ["second", 1];
  return seconds(duration) === length ? unit : counted(seconds(duration) / length, unit);
}

/** @param {number} s */
export function timeLeft(s) {
  const [hours, minutes, rest] = [Math.floor(s / 3600), Math.floor(s / 60) % 60, Math.floor(s) % 60];
  return hours > 0 ? `${hours} h ${minutes} min` : `${minutes}:${String(rest).padStart(2, "0")}`;
}

/** The time of day, after the date unless that is today. @param {string | null} timestamp */
export function moment(timestamp) {
  const time = new Date(timestamp ?? 0);
  return (time.toDateString() === new Date().toDateString() ? "" : `${day.format(time)} `) + clock.format(time);
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} caller */
export const callerName = (caller) => caller || "anonymous callers";

/** @param {string} revision */
export const short = (revision) => revision.slice(0, 8);

/** What a call is for, as the command line shows it. @param {string} kind @param {{server: string, tool: string}} call */
export function callName(kind, { server, tool }) {
  const name = [server, tool].filter(Boolean).join("/");
  return kind === "resource" || kind === "prompt" ? `${kind} ${name}` : name;
}
