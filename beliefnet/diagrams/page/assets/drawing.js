// The network, where Graphviz put it: a card for each node, the arcs, and any frames.

import { barsOf } from "./bars.js";
import { curveOf } from "./curve.js";
import { assign, byId, fitted, html, svg, write } from "./dom.js";
import { blanketOf } from "./findings.js";

export class Drawing {
  constructor({ nodes, arcs, frames, colours, measures }) {
    this.nodes = nodes;
    this.cards = nodes.map((node, number) => cardOf(node, number, measures));
    this.arcs = arcs.map(({ child, path, tip }) => ({
      child,
      element: svg(
        "g",
        { class: "arc" },
        svg("path", { d: path }),
        svg("polygon", { points: tip }),
      ),
    }));
    const scenery = [...frames.map(frameOf), ...this.arcs.map(({ element }) => element)];
    byId("scene").append(
      svg("g", { "aria-hidden": true }, ...scenery),
      ...this.cards.map(({ element }) => element),
    );
    byId("legend").append(...colours.map(swatchOf));
  }

  show({ findings, picked }, answer, before) {
    const blanket = picked === null ? {} : blanketOf(this.nodes, findings, picked);
    const shield = new Set(Object.values(blanket).flat());
    this.cards.forEach(({ element, heading, badge, inside }, node) => {
      const finding = findings.get(node);
      inside.show(answer?.beliefs[node], before.beliefs[node], finding);
      write(badge, finding ? { see: "seen", do: "set" }[finding.verb] : "");
      assign(heading, { "aria-pressed": node === picked });
      assign(element, {
        "aria-label": [this.nodes[node].name, badge.textContent].filter(Boolean).join(", "),
        "data-verb": finding?.verb ?? "",
        "data-part": node === picked ? "picked" : shield.has(node) ? "blanket" : "",
      });
    });
    for (const { child, element } of this.arcs) {
      element.classList.toggle("cut", findings.get(child)?.verb === "do");
    }
  }

  /** Fade all but these nodes; or none, given null. */
  spotlight(numbers) {
    this.cards.forEach(({ element }, node) => {
      element.classList.toggle("faded", Boolean(numbers) && !numbers.includes(node));
    });
  }
}

/** The node and any state that an element of the drawing stands for; null outside the cards. */
export function controlAt(element) {
  const card = element.closest(".card");
  if (!card) return null;
  const row = element.closest(".state");
  return { node: Number(card.dataset.node), state: row && Number(row.dataset.state ?? 0) };
}

function cardOf(node, number, measures) {
  const { x, y, width, height, top, name } = node;
  const { padding, line, badge: badgeWidth } = measures;
  const room = width - 2 * padding - badgeWidth;
  const heading = svg(
    "g",
    { class: "heading", "aria-label": `${name}: details` },
    svg("title", {}, name),
    svg("rect", { class: "target", x: 3, y: 3, width: width - 6, height: top - 3, rx: 4 }),
    ...node.lines.map((text, i) =>
      svg("text", { x: padding, y: 3 + line * (i + 1) }, fitted(text, room, "bold 12px"))
    ),
  );
  const badge = svg("text", { class: "badge", x: width - padding, y: 3 + line });
  const inside = (node.states ? barsOf : curveOf)(node, measures);
  const controls = [heading, ...inside.controls];
  for (const control of controls) assign(control, { role: "button", tabindex: -1 });
  const element = svg(
    "g",
    { class: "card", role: "group", "data-node": number, transform: `translate(${x} ${y})` },
    svg("rect", { class: "box", width, height, rx: 9 }),
    ...controls,
    badge,
  );
  element.style.setProperty("--group", node.fill);
  return { element, heading, badge, inside, controls };
}

function swatchOf([group, colour]) {
  const swatch = html("i", { class: "group" });
  swatch.style.background = colour;
  return html("span", {}, swatch, group);
}

function frameOf({ outline, texts }) {
  const captions = texts.map(({ attributes, text }) => svg("text", attributes, text));
  return svg("g", { class: "frame" }, svg("path", outline), ...captions);
}
