const circle = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18";

const paths = {
  overview: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  tools: "M8 4h8a3.5 3.5 0 0 1 0 7H8a3.5 3.5 0 0 1 0-7M16 7.5h.01M8 14h8a3.5 3.5 0 0 1 0 7H8a3.5 3.5 0 0 1 0-7M8 17.5h.01",
  approvals: `${circle}M8.5 12.5l2.5 2.5l4.5-5.5`,
  decisions: "M9 6h11M9 12h11M9 18h11M4.5 6h.01M4.5 12h.01M4.5 18h.01",
  policy: "M12 3l7.5 3v5.5c0 4.5-3 7.8-7.5 9.5c-4.5-1.7-7.5-5-7.5-9.5V6zM9.5 10h5M9.5 13.5h5",
  logout: "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4M15 8l4 4l-4 4M19 12H9",
  allow: "M5 12.5l4.5 4.5L19 7",
  ask: `${circle}M12 7.5V12l3 2`,
  deny: `${circle}M5.7 5.7l12.6 12.6`,
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
  info: `${circle}M12 11v5M12 8h.01`,
  download: "M12 4v11M7.5 11l4.5 4.5l4.5-4.5M5 20h14",
  back: "M14 6l-6 6l6 6",
  plus: "M12 5v14M5 12h14",
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", paths[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  return svg;
}

export const logo = new URL("../logo.svg", import.meta.url).href;
