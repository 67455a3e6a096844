// Reads the network that Python wrote into the page, and joins the parts.

import { byId } from "./dom.js";
import { controlAt, Drawing } from "./drawing.js";
import { askValue } from "./entry.js";
import { eachInWords, toggled, withFinding } from "./findings.js";
import { Regressions } from "./gaussian.js";
import { Inspector } from "./inspector.js";
import { enableKeys } from "./keyboard.js";
import { saveDrawing } from "./saving.js";
import { enableSearch } from "./search.js";
import { Session } from "./session.js";
import { announce, showSummary } from "./summary.js";
import { Tree } from "./tree.js";
import { Viewport } from "./viewport.js";

const ZOOM_STEP = 1.3;
const MOST_ANIMATED = 80; // nodes
const TOO_SMALL_TO_TAP = 0.6; // as a scale

const network = JSON.parse(byId("network").textContent);
const { nodes, model } = network;
const session = new Session(network, new (model.factors ? Tree : Regressions)(model), render);
const drawing = new Drawing(network);
const viewport = new Viewport(network.bounds);

const actions = {
  press({ node, state }, adding) {
    if (state === null) actions.pick(node === session.view.picked ? null : node);
    else actions.choose(node, state, adding);
  },
  choose(node, state, adding) {
    const { findings, mode: verb } = session.view;
    if (nodes[node].states) {
      return session.change({ findings: toggled(findings, node, state, verb, adding) });
    }
    const question = `${verb === "do" ? "Set" : "Observe"} ${nodes[node].name}`;
    askValue(
      { question, value: findings.get(node)?.value, anchor: drawing.cards[node].element },
      (value) => actions.settle(node, value === null ? null : { verb, value }),
    );
  },
  settle(node, finding) {
    session.change({ findings: withFinding(session.view.findings, node, finding) });
  },
  pick(picked) {
    const left = byId("details").contains(document.activeElement) && picked === null;
    if (left) drawing.cards[session.view.picked].heading.focus({ preventScroll: true });
    session.change({ picked });
    inspector.scrollTo();
  },
  unpick: () => actions.pick(null),
  visit(node) {
    actions.pick(node);
    viewport.reveal(nodes[node]);
  },
  setMode: (mode) => session.change({ mode }),
  undo: () => session.undo(),
  clear() {
    byId("findings").focus();
    session.change({ findings: new Map() });
  },
  reset() {
    clearSearch();
    session.reset();
    viewport.fit();
  },
  fit: () => viewport.fit(),
  zoomIn: () => viewport.zoom(ZOOM_STEP),
  zoomOut: () => viewport.zoom(1 / ZOOM_STEP),
  save() {
    const statements = eachInWords(nodes, session.view.findings);
    const verdict = session.answer ? [] : ["This evidence is impossible"];
    saveDrawing(document.title, network.bounds, [...verdict, ...statements]);
  },
};
const inspector = new Inspector(network, session, actions);
const clearSearch = enableSearch(nodes, drawing, actions);

function render(areFindingsNew) {
  const { view, answer } = session;
  const wasUndoing = byId("impossible").contains(document.activeElement);
  drawing.show(view, answer, session[byId("baseline").value]);
  showSummary(network, session, actions);
  inspector.show();
  byId(view.mode).checked = true;
  document.body.dataset.mode = view.mode;
  if (areFindingsNew) announce(nodes, session);
  if (wasUndoing && answer) byId("undo").focus();
}

byId("drawing").addEventListener("click", (event) => {
  const control = controlAt(event.target);
  if (!control || (viewport.wasDragged && event.detail)) return;
  const isBlind = event.pointerType === "touch" && viewport.scale < TOO_SMALL_TO_TAP;
  if (isBlind) viewport.reveal(nodes[control.node]);
  else actions.press(control, event.shiftKey);
});
for (const element of document.querySelectorAll("[data-action]")) {
  element.addEventListener("click", () => actions[element.dataset.action]());
}
byId("mode").addEventListener("change", ({ target }) => actions.setMode(target.id));
byId("baseline").addEventListener("change", () => render(false));
enableKeys(nodes, drawing, viewport, actions);
document.body.classList.add(model.factors ? "discrete" : "continuous");
session.open();
requestAnimationFrame(() =>
  document.body.classList.toggle("lively", nodes.length <= MOST_ANIMATED)
);
