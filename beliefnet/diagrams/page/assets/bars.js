// The inside of a discrete node: a bar for each state, which also shows how it has just moved.

import { assign, fitted, svg, write } from "./dom.js";
import { changeText, probabilityText } from "./numerals.js";

const BAR_HEIGHT = 12;
const NOTICED = 4; // points

/** The node's `controls`, and how to `show` a belief in them. */
export function barsOf(node, { padding, row, bar, number }) {
  const left = node.width - padding - number - bar;
  const rows = node.states.map(({ name }, state) => {
    const strip = (kind, width = 0) =>
      svg("rect", { class: kind, x: left, y: (row - BAR_HEIGHT) / 2, width, height: BAR_HEIGHT });
    const baseline = row / 2 + 3.8;
    const parts = {
      lost: strip("lost"),
      bar: strip("bar"),
      kept: strip("kept"),
      change: svg("text", { class: "change", y: baseline - 0.6 }),
      number: svg("text", { class: "number", x: node.width - padding, y: baseline }),
    };
    const control = svg(
      "g",
      { class: "state", "data-state": state, transform: `translate(0 ${node.top + state * row})` },
      svg("title", {}, name),
      svg("rect", { class: "target", x: 3, width: node.width - 6, height: row, rx: 4 }),
      svg("text", { x: padding, y: baseline }, fitted(name, left - padding - 3, "11px")),
      strip("track", bar),
      ...Object.values(parts),
    );
    return { name, control, parts };
  });

  /** Each animation costs time, so only a move that would be noticed gets one. */
  function resize(strip, share, mayGlide) {
    const [from, to] = [Number(strip.getAttribute("width")), Number((bar * share).toFixed(1))];
    if (from === to) return;
    strip.classList.toggle("gliding", mayGlide && Math.abs(to - from) > NOTICED);
    assign(strip, { width: to });
  }

  function show(belief, before, finding) {
    rows.forEach(({ name, control, parts }, state) => {
      const p = belief?.[state] ?? 0;
      const was = belief && !finding ? before[state] : p;
      const [text, change] = [belief ? probabilityText(p) : "–", changeText(p - was)];
      const isLong = p >= 0.5;
      resize(parts.lost, was > p ? was : 0, false);
      resize(parts.bar, p, true);
      resize(parts.kept, Math.min(p, was), was > p);
      assign(parts.change, {
        class: isLong ? "change on-bar" : "change",
        x: isLong ? left + 3 : left + bar - 3,
      });
      write(parts.change, change);
      write(parts.number, text);
      assign(control, {
        "aria-label": `${name}, ${belief ? text : "no answer"}${change && `, change ${change}`}`,
        "aria-pressed": Boolean(finding?.value.includes(state)),
        "data-value": belief ? p : "",
      });
    });
  }
  return { controls: rows.map(({ control }) => control), show };
}
