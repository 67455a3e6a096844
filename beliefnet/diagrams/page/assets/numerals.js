// Numbers as text at any scale, as the figures write them, and typed text as numbers.

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const LARGEST = 1e150; // whose square a float still holds

/** Rounded, but never to 0 or 1, which would claim that a state is impossible or certain. */
export function probabilityText(p) {
  const text = p.toFixed(3);
  if (p > 0 && text === "0.000") return "<0.001";
  return p < 1 - 1e-12 && text === "1.000" ? ">0.999" : text;
}

/** Empty if the change would round to nothing. */
export function changeText(change) {
  const text = Math.abs(change).toFixed(2);
  return text === "0.00" ? "" : `${change > 0 ? "+" : "−"}${text}`;
}

/** To `digits` significant digits, or to the place at which those of `spread` end. */
export function rounded(value, digits, spread = Math.abs(value)) {
  if (!spread) return inFull(value);
  const exponent = (number) => Math.floor(Math.log10(Math.abs(number)));
  const place = Math.max(exponent(spread) - digits, exponent(value) - 15) + 1;
  if (Math.abs(value) < 10 ** place / 2) return "0";
  const size = Math.max(exponent(value), place);
  if (size >= -4 && (size < 6 || place < 4)) return value.toFixed(Math.max(0, -place));
  return value.toExponential(size - place).replace("e+", "e");
}

/** As it would be typed, without the rounding error of the last digits. */
export function inFull(value) {
  return String(Number(value.toPrecision(15))).replace("e+", "e");
}

/** From its log, since the probability of much evidence is too small for a float. */
export function smallProbability(log) {
  if (log > -700) return rounded(Math.exp(log), 3);
  const power = Math.floor(log / Math.LN10 - Math.log10(0.9995)); // 9.995 rounds up to 10
  return `${Math.exp(log - power * Math.LN10).toFixed(2)}e${power}`;
}

/** Either `value`, or the `problem` with the text. A comma is never guessed at. */
export function readNumber(typed) {
  const text = typed.replace(/[⁰¹²³⁴-⁹]/g, "^").normalize("NFKC").replaceAll("−", "-").trim();
  if (NUMBER.test(text)) {
    const value = Number(text);
    return Math.abs(value) <= LARGEST ? { value } : { problem: `${text} is too large.` };
  }
  if (/^[+-]?[\d.]*,[\d.,]*$/.test(text)) {
    return { problem: "A comma could mean decimals or thousands. Write 1.5 or 1500, without one." };
  }
  return {
    problem: `“${typed}” is not a number. Write it like 1500, -0.25 or 3e-6, with no unit.`,
  };
}
