// The small dialog in which a continuous node's value is typed.

import { assign, byId, write } from "./dom.js";
import { readNumber } from "./numerals.js";

const GAP = 8; // pixels

/** Ask next to `anchor`, and call `accept` with the number, or with null to clear the node. */
export function askValue({ question, value, anchor }, accept) {
  const [dialog, field] = [byId("entry"), byId("typed")];
  const complain = (problem) => {
    write(byId("complaint"), problem);
    assign(field, { "aria-invalid": Boolean(problem) });
  };
  const finish = (number) => {
    dialog.close();
    accept(number);
  };
  const submit = () => {
    const { value, problem } = field.value.trim() ? readNumber(field.value) : { value: null };
    if (problem) complain(problem);
    else finish(value);
  };
  write(byId("question"), question);
  complain("");
  field.value = value ?? "";
  field.oninput = () => complain("");
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault(); // or it would press the button that gets the focus back
    submit();
  };
  byId("accept").onclick = submit;
  byId("forget").onclick = () => finish(null);
  byId("forget").hidden = value === undefined;
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  dialog.showModal();
  field.select();
  placeBeside(dialog, anchor.getBoundingClientRect());
}

function placeBeside(dialog, { left, right, bottom }) {
  const within = (place, room) => `${Math.max(GAP, Math.min(place, room - GAP))}px`;
  const { offsetWidth: width, offsetHeight: height } = dialog;
  dialog.style.left = within((left + right - width) / 2, innerWidth - width);
  dialog.style.top = within(bottom + GAP, innerHeight - 1.6 * height); // with room for a complaint
}
