// Findings are a Map from a node's number to its `verb`, "see" or "do", and its `value`: a list of
// the states that it may be in, or a number. None is changed in place.

import { inFull } from "./numerals.js";

export function withFinding(findings, node, finding) {
  const changed = new Map(findings);
  changed.delete(node); // so that the latest comes last
  return finding ? changed.set(node, finding) : changed;
}

/** After a click on a state. With `adding`, it joins the states that an observation allows. */
export function toggled(findings, node, state, verb, adding) {
  const held = findings.get(node)?.verb === verb ? findings.get(node).value : [];
  const kept = adding && verb === "see" ? held : [];
  const value = held.includes(state) ? held.filter((own) => own !== state) : [...kept, state];
  return withFinding(findings, node, value.length && { verb, value: value.sort((a, b) => a - b) });
}

export function areSame(one, other) {
  return JSON.stringify([...one]) === JSON.stringify([...other]);
}

export function isSettled(finding) {
  return Boolean(finding) && !(finding.value.length > 1);
}

export function inWords(node, { verb, value }) {
  const names = node.states ? value.map((state) => node.states[state].name) : [inFull(value)];
  const single = node.states?.[value[0]].statement ?? `${node.name} = ${names[0]}`;
  const text = names.length > 1 ? `${node.name} in {${names.join(", ")}}` : single;
  return verb === "do" ? `do(${text})` : text;
}

export function eachInWords(nodes, findings) {
  return [...findings].map(([node, finding]) => inWords(nodes[node], finding));
}

/** A node's Markov blanket, once the arcs into the nodes that were set have been cut. */
export function blanketOf(nodes, findings, node) {
  const parentsOf = (own) => findings.get(own)?.verb === "do" ? [] : nodes[own].parents;
  const parents = parentsOf(node);
  const children = [...nodes.keys()].filter((own) => parentsOf(own).includes(node));
  const near = new Set([node, ...parents, ...children]);
  const spouses = [...new Set(children.flatMap(parentsOf))].filter((own) => !near.has(own));
  return { parents, children, spouses };
}
