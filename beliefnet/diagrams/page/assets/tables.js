// A node's conditional distribution, as an HTML table.

import { html } from "./dom.js";
import { probabilityText, rounded } from "./numerals.js";

const MOST_CELLS = 600;

/** Its title, and the elements that show it. */
export function conditionalOf({ nodes, model }, number, findings) {
  const node = nodes[number];
  if (!node.states) return ["Regression", regressionTable(nodes, model.regressions[number])];
  if (node.gate) return [node.gate.kind, ...gateTable(nodes, node)];
  return ["Table", ...plainTable(nodes, node, model.factors[number], findings)];
}

/** Of a long table, only the rows that agree with the findings are listed. */
function plainTable(nodes, { parents, states }, { table, unseen }, findings) {
  const [n, most] = [states.length, Math.ceil(MOST_CELLS / (states.length + parents.length))];
  const nRows = table.length / n;
  const allowed = parents.map((parent) => findings.get(parent)?.value);
  const rows = [];
  for (let row = 0; row < nRows && rows.length < most; row++) {
    const codes = configuration(row, parents.map((parent) => nodes[parent].states.length));
    const agrees = codes.every((code, i) => allowed[i]?.includes(code) ?? true);
    if (!agrees && nRows > most) continue;
    const names = codes.map((code, i) => nodes[parents[i]].states[code].name);
    const entries = table.slice(row * n, (row + 1) * n).map(probabilityText);
    rows.push({
      names,
      entries,
      class: `${agrees ? "" : "idle"} ${unseen?.[row] ? "unseen" : ""}`,
    });
  }
  const cut = `${rows.length} of its ${nRows} rows. Findings on its parents choose which.`;
  return [
    grid(parents.map((parent) => nodes[parent].name), states.map(({ name }) => name), rows),
    rows.length < nRows && remark(cut),
    unseen && remark("No data reached the rows in italics, so they are uniform."),
  ];
}

function configuration(row, sizes) {
  const codes = [];
  for (let i = sizes.length - 1; i >= 0; row = Math.floor(row / sizes[i--])) {
    codes[i] = row % sizes[i];
  }
  return codes;
}

function gateTable(nodes, { gate, states }) {
  const rows = gate.effects.map(({ parent, state, shares }) => ({
    names: [nodes[parent].states[state].statement],
    entries: shares.map(probabilityText),
  }));
  const leak = { names: ["(leak)"], entries: gate.leak.map(probabilityText) };
  return [
    grid(["cause"], states.map(({ name }) => name), [leak, ...rows]),
    remark("What each cause would bring about alone. The node takes the strongest effect."),
  ];
}

function regressionTable(nodes, { parents, slopes, intercept, variance }) {
  const terms = [
    ["intercept", rounded(intercept, 4, Math.min(Math.abs(intercept), Math.sqrt(variance)))],
    ...parents.map((parent, i) => [`× ${nodes[parent].name}`, rounded(slopes[i], 4)]),
    ["variance", rounded(variance, 4)],
  ];
  const rows = terms.map(([name, text]) => ({ names: [name], entries: [text] }));
  return grid(["term"], ["value"], rows);
}

function grid(conditions, columns, rows) {
  const heads = (texts, attributes) => texts.map((text) => html("th", attributes, text));
  const head = html(
    "tr",
    {},
    ...heads(conditions, { scope: "col" }),
    ...heads(columns, { scope: "col", class: "outcome" }),
  );
  const body = rows.map((row) =>
    html(
      "tr",
      { class: row.class ?? "" },
      ...heads(row.names, { scope: "row" }),
      ...row.entries.map((text) => html("td", {}, text)),
    )
  );
  const table = html("table", {}, html("thead", {}, head), html("tbody", {}, ...body));
  return html(
    "div",
    { class: "scroller", tabindex: 0, role: "region", "aria-label": "Table" },
    table,
  );
}

export function remark(text) {
  return html("p", { class: "remark" }, text);
}
