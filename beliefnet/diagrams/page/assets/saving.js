// The drawing as an SVG file that stands alone, with the evidence written under it.

import { assign, byId, html, svg } from "./dom.js";

// As attributes, since many editors ignore a style sheet.
const OF_SHAPES = ["fill", "stroke", "stroke-width", "stroke-dasharray"];
const OF_TEXT = ["fill", "font-size", "font-weight", "text-anchor"];
const GEOMETRY = new Set(["x", "y", "width", "height", "rx", "d", "points", "transform"]);
const [BORDER, LINE_HEIGHT, LETTER_WIDTH] = [8, 16, 7]; // pixels

export function saveDrawing(name, bounds, statements) {
  const lines = inLines(statements, bounds.width / LETTER_WIDTH);
  const [x, y] = [bounds.x - BORDER, bounds.y - BORDER];
  const width = bounds.width + 2 * BORDER;
  const height = bounds.height + 2 * BORDER + LINE_HEIGHT * lines.length;
  const { fontFamily, color } = getComputedStyle(document.body);
  const caption = lines.map((line, i) => {
    const place = { x: bounds.x, y: bounds.y + bounds.height + LINE_HEIGHT * (i + 1) };
    return svg("text", { ...place, fill: color, "font-size": 11 }, line);
  });
  const figure = svg(
    "svg",
    { viewBox: `${x} ${y} ${width} ${height}`, width, height, "font-family": fontFamily },
    svg("title", {}, name),
    svg("rect", { x, y, width, height, fill: "white" }),
    ...[...byId("scene").children].map(standalone),
    ...caption,
  );
  const file = new Blob([new XMLSerializer().serializeToString(figure)], { type: "image/svg+xml" });
  const href = URL.createObjectURL(file);
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function standalone(element) {
  const { localName: tag } = element;
  const isEmpty = tag === "text" ? !element.textContent : element.getAttribute("d") === "";
  if (isEmpty || element.matches(".target, title")) return null;
  const own = [...element.attributes].filter(({ name }) => GEOMETRY.has(name));
  const content = tag === "g" ? [...element.children].map(standalone) : [element.textContent];
  const copy = svg(
    tag,
    Object.fromEntries(own.map(({ name, value }) => [name, value])),
    ...content,
  );
  if (tag === "g") return copy;
  const style = getComputedStyle(element);
  const names = tag === "text" ? OF_TEXT : OF_SHAPES;
  return assign(
    copy,
    Object.fromEntries(names.map((name) => [name, style.getPropertyValue(name)])),
  );
}

function inLines(statements, length) {
  const lines = [];
  for (const text of statements) {
    const fits = lines.length && lines.at(-1).length + text.length < length;
    lines.push(fits ? `${lines.pop()};  ${text}` : text);
  }
  return lines;
}
