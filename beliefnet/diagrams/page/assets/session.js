// What the reader has done: the current view, its answer, the one before, and the way back.

import { addressOf, viewAt } from "./address.js";
import { areSame, withFinding } from "./findings.js";

export class Session {
  view = { findings: new Map(), picked: null, mode: "see" };
  ignored = []; // the parts of the address that this network has no use for
  #earlier = []; // findings, for undoing
  #address = null;

  /** `listener` is called after each change, and told whether the findings were part of it. */
  constructor({ nodes, start }, engine, listener) {
    Object.assign(this, { nodes, start, engine, listener });
    this.answer = this.before = this.prior = engine.answer(this.view.findings);
  }

  /** Take the view from the address, now and whenever that changes. */
  open() {
    addEventListener("hashchange", () => this.#follow());
    this.#follow();
    this.#earlier = [];
  }

  change(changes) {
    this.#record(this.#enter({ ...this.view, ...changes }, []));
  }

  get canUndo() {
    return this.#earlier.length > 0 || this.view.findings.size > 0;
  }

  /** Past the start of the visit, it takes back the findings that the page was opened with. */
  undo() {
    const { findings } = this.view;
    const earlier = this.#earlier.pop() ?? withFinding(findings, [...findings.keys()].at(-1));
    const isNew = this.#enter({ ...this.view, findings: earlier }, []);
    if (isNew) this.#earlier.pop(); // an undoing is not itself undone
    this.#record(isNew);
  }

  reset() {
    this.change(viewAt(this.nodes, this.start).view);
  }

  /** Only new findings are a step for the browser's Back button. */
  #record(isNew) {
    this.#address = addressOf(this.nodes, this.view);
    this.listener(isNew);
    location[isNew ? "assign" : "replace"](`${location.href.split("#")[0]}#${this.#address}`);
  }

  #follow() {
    const address = location.hash.slice(1);
    if (address === this.#address) return;
    this.#address = address;
    const { view, ignored } = viewAt(this.nodes, address || this.start);
    this.listener(this.#enter(view, ignored));
  }

  #enter(view, ignored) {
    const isNew = !areSame(view.findings, this.view.findings);
    if (isNew) {
      this.#earlier.push(this.view.findings);
      this.before = this.answer ?? this.before;
      this.answer = this.engine.answer(view.findings);
    }
    Object.assign(this, { view, ignored });
    return isNew;
  }
}
