// The inside of a continuous node: its density over the one from before, with its mean and sd.

import { assign, fitted, svg, write } from "./dom.js";
import { inFull, rounded } from "./numerals.js";

const REACH = 3.5; // standard deviations
const SPOTS = Array.from({ length: 43 }, (_, i) => REACH * (i / 21 - 1));

export function summaryOf({ mean, sd }) {
  if (!sd) return [`exactly ${inFull(mean)}`, ""];
  return [`mean ${rounded(mean, 3, sd)}`, `sd ${rounded(sd, 3)}`];
}

/** The node's `controls`, and how to `show` a belief in them. */
export function curveOf(node, { padding, row, curve }) {
  const [left, right, floor] = [padding, node.width - padding, curve - 14];
  const text = (kind, x, y) => svg("text", { class: kind, x, y });
  const parts = {
    density: svg("path", { class: "density" }),
    earlier: svg("path", { class: "earlier" }),
    low: text("tick", left, floor + 11),
    high: text("tick number", right, floor + 11),
    mean: text("mean", left, curve + row - 6),
    sd: text("number", right, curve + row - 6),
  };
  const control = svg(
    "g",
    { class: "state", "aria-haspopup": "dialog", transform: `translate(0 ${node.top})` },
    svg("title", {}, "Type a value"),
    svg("rect", { class: "target", x: 3, width: node.width - 6, height: curve + row, rx: 4 }),
    svg("path", { class: "axis", d: `M${left} ${floor}H${right}` }),
    ...Object.values(parts),
  );

  function draw(belief, before) {
    const both = [belief, before];
    const margin = both.some(({ sd }) => sd) ? 0 : Math.abs(belief.mean) || 1;
    const low = Math.min(...both.map(({ mean, sd }) => mean - REACH * sd)) - margin;
    const high = Math.max(...both.map(({ mean, sd }) => mean + REACH * sd)) + margin;
    const narrowest = Math.min(...both.map(({ sd }) => sd || Infinity));
    const x = (value) => (left + (right - left) * ((value - low) / (high - low) || 0)).toFixed(2);
    const outline = ({ mean, sd }) => {
      if (!sd) return `M${x(mean)} ${floor}V3`;
      const y = (z) => (floor - (floor - 3) * narrowest / sd * Math.exp(-z * z / 2)).toFixed(2);
      return `M${SPOTS.map((z) => `${x(mean + z * sd)} ${y(z)}`).join("L")}`;
    };
    assign(parts.density, { d: outline(belief), class: belief.sd ? "density" : "stem" });
    assign(parts.earlier, { d: outline(before) === outline(belief) ? "" : outline(before) });
    write(parts.low, rounded(low, 2, (high - low) / 2));
    write(parts.high, rounded(high, 2, (high - low) / 2));
  }

  function show(belief, before, finding) {
    const shown = belief ?? (finding && { mean: finding.value, sd: 0 });
    const [mean, sd] = shown ? summaryOf(shown) : ["–", ""];
    if (shown) draw(shown, before);
    else for (const path of [parts.density, parts.earlier]) assign(path, { d: "" });
    write(parts.mean, fitted(mean, right - left - 5.6 * sd.length, "11px"));
    write(parts.sd, sd);
    assign(control, {
      "aria-label": `${shown ? `${mean} ${sd}` : "no answer"}; type a value`,
      "data-value": belief ? `${belief.mean} ${belief.sd}` : "",
    });
  }
  return { controls: [control], show };
}
