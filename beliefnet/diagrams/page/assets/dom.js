// Making elements. Text only ever becomes text nodes, so no label is read as markup.

const ruler = document.createElement("canvas").getContext("2d");
const FONT = getComputedStyle(document.body).fontFamily;

export const byId = (id) => document.getElementById(id);

export function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS(byId("drawing").namespaceURI, tag), attributes, children);
}

/** A button whose `key` lets it keep the focus when its part of the page is made again. */
export function button(key, action, attributes, ...children) {
  const made = html("button", { type: "button", "data-key": key, ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
}

/** Replace an element's children. The focus stays on the same button, or else in the element. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...children.filter(Boolean));
  if (!focused) return;
  const same = element.querySelector(`[data-key="${focused.dataset.key}"]`);
  (same ?? element).focus({ preventScroll: true });
}

/** Only what differs is written, since each write costs the browser a new layout. */
export function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Cut short to fit, since the reader's fonts may be wider than Python supposed. */
export function fitted(text, width, font) {
  ruler.font = `${font} ${FONT}`;
  if (ruler.measureText(text).width <= width) return text;
  const kept = [...text].slice(0, width / 2);
  while (kept.length && ruler.measureText(`${kept.join("")}…`).width > width) kept.pop();
  return `${kept.join("")}…`;
}

function filled(element, attributes, children) {
  element.append(...children.filter(Boolean));
  return assign(element, attributes);
}
