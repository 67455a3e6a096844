// A view as the part of the address after "#": see.xray=yes&do.smoke=no&pick=lung&mode=do.
// It holds names and not numbers, so a link outlives a new fit of the network.

import { readNumber } from "./numerals.js";

const EMPTY = "none"; // an address with nothing in it stands for the view that the page starts with

export function addressOf(nodes, { findings, picked, mode }) {
  const fields = new URLSearchParams();
  for (const [number, { verb, value }] of findings) {
    const { key, states } = nodes[number];
    for (const text of states ? value.map((state) => states[state].key) : [value]) {
      fields.append(`${verb}.${key}`, text);
    }
  }
  if (picked !== null) fields.append("pick", nodes[picked].key);
  if (mode === "do") fields.append("mode", mode);
  return fields.toString() || EMPTY;
}

/** The view, and each field that could not be used. */
export function viewAt(nodes, address) {
  const numbers = new Map(nodes.map(({ key }, number) => [key, number]));
  const [view, ignored] = [{ findings: new Map(), picked: null, mode: "see" }, []];
  for (const [name, text] of new URLSearchParams(address === EMPTY ? "" : address)) {
    const [, verb, key] = name.match(/^(see|do)\.(.*)$/s) ?? [];
    const node = numbers.get(key);
    const finding = nodes[node] && readFinding(nodes[node], verb, text, view.findings.get(node));
    if (finding) view.findings.set(node, finding);
    else if (name === "pick" && numbers.has(text)) view.picked = numbers.get(text);
    else if (name === "mode" && ["see", "do"].includes(text)) view.mode = text;
    else ignored.push(text ? `${name}=${text}` : name);
  }
  return { view, ignored };
}

/** Only an observation of states can add to an `earlier` finding on the same node. */
function readFinding({ states }, verb, text, earlier) {
  if (earlier && !(states && verb === "see" && earlier.verb === "see")) return null;
  if (!states) {
    const { value, problem } = readNumber(text);
    return problem ? null : { verb, value };
  }
  const state = states.findIndex(({ key }) => key === text);
  const value = [...new Set([...earlier?.value ?? [], state])].sort((a, b) => a - b);
  return state < 0 ? null : { verb, value };
}
