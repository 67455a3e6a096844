// Finding nodes by their names, captions or states. Enter goes from one match to the next.

import { byId, write } from "./dom.js";

export function enableSearch(nodes, drawing, actions) {
  const field = byId("search");
  const texts = nodes.map(({ key, name, states }) => ({
    names: [name, key].map(folded),
    states: (states ?? []).map((state) => folded(state.name)),
  }));
  let [matches, turn] = [null, -1];

  function update() {
    const wanted = folded(field.value.trim());
    const tests = [
      ({ names }) => names.includes(wanted),
      ({ names }) => names.some((name) => name.includes(wanted)),
      ({ states }) => states.some((name) => name.includes(wanted)),
    ];
    const passing = (test) => [...nodes.keys()].filter((node) => test(texts[node]));
    [matches, turn] = [wanted ? [...new Set(tests.flatMap(passing))] : null, -1];
    drawing.spotlight(matches);
    write(byId("matches"), matches ? `${matches.length || "none"} found` : "");
  }

  function clear() {
    field.value = "";
    update();
  }

  field.addEventListener("input", update);
  field.addEventListener("keydown", (event) => {
    if (event.key === "Escape") clear();
    if (event.key !== "Enter" || event.isComposing || !matches?.length) return;
    turn = (turn + 1) % matches.length;
    actions.visit(matches[turn]);
    write(byId("matches"), `${turn + 1} of ${matches.length}`);
    if (matches.length === 1) {
      const [node] = matches;
      clear();
      drawing.cards[node].heading.focus({ preventScroll: true });
    }
  });
  return clear;
}

/** Without case or accents. */
function folded(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}
