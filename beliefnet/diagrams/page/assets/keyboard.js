// The keys. The drawing is one stop for Tab, and the arrows move within it.

import { assign, byId } from "./dom.js";
import { controlAt } from "./drawing.js";

const STRIDE = 80; // pixels
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function enableKeys(nodes, { cards }, viewport, actions) {
  const middle = (node) => Math.round(nodes[node].y + nodes[node].height / 2);
  const order = [...nodes.keys()].sort((a, b) => middle(a) - middle(b) || nodes[a].x - nodes[b].x);
  const controls = order.flatMap((node) => cards[node].controls);
  let current = assign(controls[0], { tabindex: 0 });

  function stopAt(control) {
    assign(current, { tabindex: -1 });
    current = assign(control, { tabindex: 0 });
  }

  function move([across, down]) {
    const neighbour = cards[order[order.indexOf(controlAt(current).node) + across]]?.heading;
    (across ? neighbour : controls[controls.indexOf(current) + down])?.focus({
      preventScroll: true,
    });
  }

  function inDrawing({ key, shiftKey, target }) {
    const arrow = ARROWS[key];
    if (arrow && shiftKey) return () => viewport.pan(-STRIDE * arrow[0], -STRIDE * arrow[1]);
    if (arrow) return () => move(arrow);
    if (key === "Enter" || key === " ") return () => actions.press(controlAt(target), shiftKey);
    return { Home: () => controls[0].focus(), End: () => controls.at(-1).focus() }[key];
  }

  const anywhere = {
    "/": () => byId("search").select(),
    "+": actions.zoomIn,
    "=": actions.zoomIn,
    "-": actions.zoomOut,
    "0": actions.fit,
    s: () => actions.setMode("see"),
    d: () => actions.setMode("do"),
    u: actions.undo,
    Escape: actions.unpick,
  };

  function commandFor(event) {
    if (event.target.closest("dialog, select, [type=search]") || event.altKey) return null;
    if (event.ctrlKey || event.metaKey) return event.key === "z" ? actions.undo : null;
    return (controls.includes(event.target) && inDrawing(event)) || anywhere[event.key];
  }

  addEventListener("keydown", (event) => {
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    command();
  });
  // On the stage, since Chromium makes a Tab stop of any SVG element that listens for the focus.
  byId("stage").addEventListener("focusin", ({ target }) => {
    if (!controls.includes(target)) return;
    stopAt(target);
    if (!target.matches(":focus-visible")) return;
    const { node, state } = controlAt(target);
    const { x, y, width, height, top } = nodes[node];
    const share = (height - top) / (cards[node].controls.length - 1);
    viewport.reveal({ x, y: y + (state ?? 0) * share, width, height: top + share });
  });
}
