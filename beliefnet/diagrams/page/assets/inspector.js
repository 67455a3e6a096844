// The picked node: what would tell most about it, its Markov blanket and its table.

import { summaryOf } from "./curve.js";
import { button, byId, html, refill, write } from "./dom.js";
import { blanketOf, isSettled } from "./findings.js";
import { probabilityText, rounded } from "./numerals.js";
import { conditionalOf, remark } from "./tables.js";

const MOST_RANKED = 8;
const SLICE = 120; // milliseconds of work between chances for a click to land
const KIN = { parents: "Parents", children: "Children", spouses: "Their other parents" };

export class Inspector {
  #timer;
  #grounds;

  constructor(network, session, actions) {
    Object.assign(this, { network, nodes: network.nodes, session, actions });
  }

  show() {
    const { picked, findings } = this.session.view;
    clearTimeout(this.#timer);
    byId("details").hidden = picked === null;
    byId("help").hidden = picked !== null;
    if (picked === null) return;
    write(byId("name"), this.nodes[picked].name);
    refill(byId("belief"), ...this.#choices(picked));
    this.#rank(byId("ranking"));
    this.#showStructure(picked, findings);
  }

  /** Where the panel is short, as on a phone, the details would be out of sight. */
  scrollTo() {
    const panel = byId("details").parentElement;
    const depth = byId("details").offsetTop; // 0 while they are hidden
    panel.scrollTop = depth > panel.clientHeight / 3 ? depth : 0;
  }

  /** Most findings change none of this, and a long table is slow to lay out. */
  #showStructure(node, findings) {
    const blanket = blanketOf(this.nodes, findings, node);
    const isSet = findings.get(node)?.verb === "do";
    const given = this.nodes[node].parents.map((parent) => findings.get(parent)?.value);
    const grounds = JSON.stringify([node, blanket, isSet, given]);
    if (grounds === this.#grounds) return;
    this.#grounds = grounds;
    const [title, ...table] = conditionalOf(this.network, node, findings);
    refill(
      byId("structure"),
      html("h3", {}, "Markov blanket"),
      this.#blanket(blanket),
      html("h3", {}, title),
      isSet && remark("While the node is set, this plays no part."),
      ...table,
    );
  }

  #choices(node) {
    const { states } = this.nodes[node];
    const belief = this.session.answer?.beliefs[node];
    const choice = (state, attributes, name, value) => {
      const choose = (event) => this.actions.choose(node, state, event.shiftKey);
      return button(`state-${state}`, choose, attributes, name, html("span", {}, value));
    };
    const held = this.session.view.findings.get(node)?.value;
    return states?.map(({ name }, state) => {
      const pressed = { "aria-pressed": held?.includes(state) ?? false };
      return choice(state, pressed, name, belief && probabilityText(belief[state]));
    }) ?? [choice(0, {}, "Type a value", belief && summaryOf(belief).join(" "))];
  }

  #rank(element) {
    const { view: { picked, findings }, answer, engine } = this.session;
    if (!answer) {
      return refill(element, remark("There is no answer while the evidence is impossible."));
    }
    if (isSettled(findings.get(picked))) return refill(element, remark("It is known already."));
    const work = engine.gains(findings, answer, picked);
    const resume = () => {
      const deadline = performance.now() + SLICE;
      let step = work.next();
      while (!step.done && performance.now() < deadline) step = work.next();
      if (step.done) return refill(element, ...this.#ranking(step.value, picked));
      refill(element, remark("Working it out…"));
      this.#timer = setTimeout(resume);
    };
    resume();
  }

  #ranking(gains, picked) {
    const ranked = [...this.nodes.keys()]
      .filter((node) => node !== picked && gains[node] > 0)
      .sort((a, b) => gains[b] - gains[a] || a - b)
      .slice(0, MOST_RANKED);
    if (!ranked.length) return [remark("No other finding would tell anything.")];
    const max = gains[ranked.find((node) => gains[node] < Infinity)] ?? 1;
    const entries = ranked.map((node) =>
      html(
        "li",
        { "data-node": node, "data-value": gains[node] },
        this.#link("gain", node),
        html("progress", { max, value: Math.min(gains[node], max), "aria-hidden": true }),
        html("span", {}, gains[node] < Infinity ? rounded(gains[node], 3) : "settles it"),
      )
    );
    return [html("ol", {}, ...entries), remark("Mutual information given the evidence, in nats.")];
  }

  #blanket(blanket) {
    const groups = Object.entries(blanket).filter(([, members]) => members.length);
    if (!groups.length) return remark("No other node bears on it.");
    const entries = groups.flatMap(([kin, members]) => [
      html("dt", {}, KIN[kin]),
      html("dd", { class: "chips" }, ...members.map((node) => this.#link("kin", node))),
    ]);
    return html("dl", {}, ...entries);
  }

  #link(list, node) {
    const { name } = this.nodes[node];
    return button(`${list}-${node}`, () => this.actions.visit(node), { title: name }, name);
  }
}
