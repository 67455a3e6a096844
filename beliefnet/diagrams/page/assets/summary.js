// The list of findings, and what has to be said of them: on the page, and to a screen reader.

import { summaryOf } from "./curve.js";
import { button, byId, html, refill, write } from "./dom.js";
import { eachInWords, inWords, withFinding } from "./findings.js";
import { probabilityText, smallProbability } from "./numerals.js";

const MOST_NAMED = 4;
const MOST_BLAMED = 40; // findings; each takes a propagation to clear

export function showSummary({ nodes, materialShare }, session, actions) {
  const { view: { findings }, answer, ignored } = session;
  const chips = [...findings].map(([node, finding]) => {
    const text = inWords(nodes[node], finding);
    const attributes = { "data-verb": finding.verb, "aria-label": `Clear ${text}` };
    return button(node, () => actions.settle(node, null), attributes, text, html("span", {}, "×"));
  });
  refill(byId("findings"), ...chips);
  byId("clear").hidden = findings.size === 0;
  byId("undo").setAttribute("aria-disabled", !session.canUndo);
  write(byId("likelihood"), likelihoodText(findings, answer));
  byId("impossible").hidden = Boolean(answer);
  write(byId("contradiction"), answer ? "" : contradiction(nodes, findings, session.engine));
  const resting = nodes.filter((_, node) => answer?.unseen[node] >= materialShare);
  write(
    byId("unseen"),
    resting.length
      ? `The answers for ${some(resting.map(({ name }) => name))} rest in part on rows of their ` +
        "tables that no data reached, which are uniform."
      : "",
  );
  write(
    byId("ignored"),
    ignored.length
      ? `This part of the address does not fit the network, and was left out: ${some(ignored)}`
      : "",
  );
}

/** For those who cannot see the bars move: the findings, and the picked node or the one most moved. */
export function announce(nodes, { view: { findings, picked }, answer, before }) {
  if (!answer) return write(byId("spoken"), ""); // the alert speaks
  const moves = nodes.map((_, node) =>
    findings.has(node) ? 0 : movement(answer.beliefs[node], before.beliefs[node])
  );
  const node = picked ?? moves.indexOf(Math.max(...moves));
  const { name, states } = nodes[node];
  const belief = answer.beliefs[node];
  const texts = states?.map((own, state) => `${own.name} ${probabilityText(belief[state])}`);
  const now = `${name} is now ${(texts ?? summaryOf(belief)).join(", ")}.`;
  write(byId("spoken"), `Evidence: ${eachInWords(nodes, findings).join(", ") || "none"}. ${now}`);
}

function movement(now, was) {
  if (now.length) return Math.max(...now.map((p, state) => Math.abs(p - was[state])));
  return (Math.abs(now.mean - was.mean) + Math.abs(now.sd - was.sd)) / (now.sd + was.sd) || 0;
}

function likelihoodText(findings, answer) {
  const verbs = new Set([...findings.values()].map(({ verb }) => verb));
  if (!verbs.size) return "None yet.";
  if (!verbs.has("see") || answer?.logEvidence === undefined) return "";
  const given = verbs.has("do") ? ", given what was set" : "";
  return `Probability of what was seen${given}: ${smallProbability(answer.logEvidence)}`;
}

/** It names findings that clash, of which none could be spared. */
function contradiction(nodes, findings, engine) {
  if (findings.size > MOST_BLAMED) return "This evidence is impossible.";
  let clash = findings;
  for (const node of findings.keys()) {
    const fewer = withFinding(clash, node, null);
    if (!engine.answer(fewer)) clash = fewer;
  }
  const words = new Intl.ListFormat("en-GB").format(eachInWords(nodes, clash));
  return `This evidence is impossible: ${words} cannot ${
    clash.size > 1 ? "hold together" : "happen"
  }.`;
}

function some(texts) {
  const more = texts.length - MOST_NAMED;
  return texts.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
