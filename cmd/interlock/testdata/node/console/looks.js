// Checks how the open page looks: light and dark, wide and narrow. With $INTERLOCK_SCREENSHOTS, it also saves pictures in that folder.
import assert from "node:assert/strict";

import { page } from "./browser.js";

/** Runs in the page. Returns each text whose contrast, as WCAG 2 measures it, is below 4.5 to 1. */
function faintTexts() {
  /** @typedef {[number, number, number, number]} Colour red, green, blue and alpha, each up to 1 */
  /** @param {string} text */
  const parse = (text) => {
    const [r = 0, g = 0, b = 0, a = 1] = (text.match(/[\d.]+/g) ?? []).map(Number);
    return /** @type {Colour} */ (text.startsWith("color(") ? [r, g, b, a] : [r / 255, g / 255, b / 255, a]);
  };
  /** @param {Colour} above @param {Colour} below */
  const over = (above, below) => /** @type {Colour} */ ([...[0, 1, 2].map((i) => (above[i] ?? 0) * above[3] + (below[i] ?? 0) * (1 - above[3])), 1]);
  /** @param {Element | null} element @returns {Colour} */
  const background = (element) => (element ? over(parse(getComputedStyle(element).backgroundColor), background(element.parentElement)) : [1, 1, 1, 1]);
  /** @param {Element | null} element @returns {number} */
  const opacity = (element) => (element ? Number(getComputedStyle(element).opacity) * opacity(element.parentElement) : 1);
  /** @param {Colour} colour */
  const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
    const c = colour[i] ?? 0;
    return sum + weight * (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  }, 0.05);
  const faint = new Set();
  for (const element of document.querySelectorAll("body *:not(option, .editor textarea)")) {
    const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim()) || element.matches("input, select");
    const pseudos = [hasText && "", element.matches("[placeholder]") && "::placeholder", element.matches(".line, .diff del, .diff ins") && "::before"];
    for (const pseudo of element.checkVisibility() || element.matches(".tip *") ? pseudos.filter((one) => one !== false) : []) {
      const style = getComputedStyle(element, pseudo);
      const [behind, ink] = [background(element), parse(style.color)];
      ink[3] *= opacity(element) * (pseudo ? Number(style.opacity) : 1);
      const [a, b] = [luminance(over(ink, behind)), luminance(behind)];
      const ratio = Math.max(a / b, b / a);
      if (ratio < 4.5) faint.add(`${element.localName}.${element.className}${pseudo} has ${ratio.toFixed(2)}`);
    }
  }
  return [...faint];
}

/** @param {string} name */
export async function look(name) {
  const size = page.viewportSize() ?? assert.fail();
  const folder = process.env.INTERLOCK_SCREENSHOTS;
  for (const width of [1360, 380]) {
    await page.setViewportSize({ width, height: 800 });
    for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
      await page.emulateMedia({ colorScheme });
      if (folder) await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png`, fullPage: true });
      assert.deepEqual(await page.evaluate(faintTexts), [], `${name}, ${colorScheme}`);
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, `${name} is too wide`);
  }
  await page.setViewportSize(size);
}
