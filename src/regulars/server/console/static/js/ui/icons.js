// Line icons on a 24 by 24 grid. They are decoration: each stands beside a label, seen or unseen.

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  alert: "M12 4 2.5 20h19ZM12 10v4M12 17v.1",
  calendar: "M4 6h16v14H4ZM4 10.5h16M8.5 3.5V7M15.5 3.5V7",
  chart: "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
  chat: "M4 5h16v11H10l-4 4v-4H4Z",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m7 10 5 5 5-5",
  clock: `${circle(12, 12, 9)}M12 7v5l3 2`,
  contact: `M3 5h18v14H3ZM6 16c1-2.5 5-2.5 6 0M15 10h3M15 13.5h3${circle(9, 10.5, 1.7)}`,
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14",
  edit: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19ZM14 6.5l3.5 3.5",
  exit: "M10 4H5v16h5M10 12h10m-4-4 4 4-4 4",
  flask: "M8.5 3.5h7M10 3.5V10l-5.5 10h15L14 10V3.5M7.3 15h9.4",
  info: `${circle(12, 12, 9)}M12 11v5M12 8v.1`,
  lock: "M5 11h14v9H5ZM8 11V8a4 4 0 0 1 8 0v3",
  panel: "M3 5h18v14H3ZM15 5v14",
  person: `${circle(12, 8, 4)}M4.5 20.5c1-7 14-7 15 0`,
  phone: "M4 4h4.5L10 9l-2 1.5a12 12 0 0 0 5.5 5.5l1.5-2 5 1.5V20C11 20.5 3.5 13 4 4Z",
  plus: "M12 5v14M5 12h14",
  power: "M12 3v9M7 6.5a8 8 0 1 0 10 0",
  refresh: "M19.5 14a7.8 7.8 0 1 1-1.2-6.5M19.5 3.5V8H15",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5 20 20`,
  sliders: `M4 7.5h8.5m5 0H20M4 16.5h2.5m5 0H20${circle(15, 7.5, 2.5)}${circle(9, 16.5, 2.5)}`,
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M5 20h14",
  x: "m6.5 6.5 11 11m0-11-11 11",
};

const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
