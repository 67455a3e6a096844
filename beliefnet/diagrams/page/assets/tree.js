// Exact answers for tables, on the bucket tree of the elimination order that Python chose.
//
// Collecting works in logs, so no amount of evidence underflows. It leaves each step with
// P(its variable | its separator, the evidence), and distributing only multiplies those.

const BLOCK = 256; // entries of a clique that share one lookup in an outer map
const NO_GAIN = 1e-13; // nats; rounding alone gives less

export class Tree {
  /** Factor `i` is the table of variable `i`, which is last in its scope. */
  constructor({ factors, order, sizes }) {
    const turns = [];
    order.forEach((variable, turn) => turns[variable] = turn);
    this.steps = order.map((variable) => ({ variable, n: sizes[variable], operands: [] }));
    const deliver = (operand) => {
      operand.receiver = this.steps[Math.min(...operand.scope.map((own) => turns[own]))];
      operand.receiver?.operands.push(operand);
      return operand;
    };
    this.tables = factors.map(({ scope, table, unseen }) => {
      const logs = Float64Array.from(table, Math.log);
      return deliver({ scope, logs, unseen, isCut: false, shares: unseen && logs.slice() });
    });
    for (const step of this.steps) {
      const others = new Set(step.operands.flatMap(({ scope }) => scope));
      others.delete(step.variable);
      const scope = [...others].sort((a, b) => turns[b] - turns[a]);
      const logs = new Float64Array(scope.reduce((size, own) => size * sizes[own], 1));
      step.message = deliver({ scope, logs, shares: logs.slice().fill(1) });
      step.conditional = new Float64Array(logs.length * step.n);
      step.isStale = true;
      for (const operand of step.operands) {
        operand.maps = indexMaps([...scope, step.variable], operand.scope, sizes);
      }
    }
    this.scratch = new Float64Array(Math.max(...this.steps.map((own) => own.conditional.length)));
  }

  /** Each variable's posterior, or null if the findings are impossible. */
  answer(findings) {
    this.#enter(findings);
    let logEvidence = 0;
    for (const step of this.steps) {
      if (step.isStale) collect(step);
      logEvidence += step.logScale;
    }
    if (logEvidence === -Infinity) return null;
    const beliefs = [];
    for (const step of [...this.steps].reverse()) {
      beliefs[step.variable] = distribute(step, this.scratch);
    }
    return { beliefs, logEvidence, unseen: this.tables.map(unseenShare) };
  }

  /** Each variable's mutual information with the target. It yields after each propagation. */
  *gains(findings, { beliefs }, target) {
    const gains = beliefs.map(() => 0);
    for (const [state, share] of beliefs[target].entries()) {
      if (share === 0) continue;
      const supposed = new Map(findings).set(target, { verb: "see", value: [state] });
      this.answer(supposed).beliefs.forEach((given, i) => {
        gains[i] += share * divergence(given, beliefs[i]);
      });
      yield;
    }
    return gains.map((gain) => gain > NO_GAIN ? gain : 0);
  }

  /** To set a node is to leave its table out and observe it, so the same tree serves. */
  #enter(findings) {
    for (const step of this.steps) {
      const finding = findings.get(step.variable);
      const table = this.tables[step.variable];
      if (String(finding?.value) !== String(step.allowed)) step.isStale = true;
      if ((finding?.verb === "do") !== table.isCut) table.receiver.isStale = true;
      step.allowed = finding?.value;
      table.isCut = finding?.verb === "do";
    }
  }
}

/** Entry `block * inner.length + i` of a clique reads an operand at `outer[block] + inner[i]`. */
function indexMaps(clique, scope, sizes) {
  const strides = new Map();
  scope.reduceRight((stride, own) => (strides.set(own, stride), stride * sizes[own]), 1);
  const [inner, outer] = [[0], [0]];
  for (const variable of [...clique].reverse()) {
    const map = inner.length < BLOCK ? inner : outer;
    const [length, stride] = [map.length, strides.get(variable) ?? 0];
    for (let i = length; i < length * sizes[variable]; i++) map.push(map[i - length] + stride);
  }
  return { inner: Int32Array.from(inner), outer: Int32Array.from(outer) };
}

function collect(step) {
  const { conditional, message, n, allowed } = step;
  conditional.fill(0);
  for (const operand of step.operands) {
    if (!operand.isCut) gather(conditional, operand.logs, operand.maps);
  }
  for (let state = 0; allowed && state < n; state++) {
    if (allowed.includes(state)) continue;
    for (let i = state; i < conditional.length; i += n) conditional[i] = -Infinity;
  }
  step.logScale = normalise(conditional, n, message.logs);
  step.isStale = false;
  if (message.receiver) message.receiver.isStale = true;
}

/** Turn each run of `n` logs into probabilities. `totals` gets their log sums, less the largest. */
function normalise(table, n, totals) {
  let largest = -Infinity;
  for (let run = 0, start = 0; run < totals.length; run++, start += n) {
    let [top, sum] = [-Infinity, 0];
    for (let i = start; i < start + n; i++) if (table[i] > top) top = table[i];
    for (let i = start; i < start + n; i++) {
      const log = table[i];
      sum += table[i] = log === -Infinity ? 0 : log === top ? 1 : Math.exp(log - top);
    }
    if (sum > 1) { for (let i = start; i < start + n; i++) table[i] /= sum; }
    totals[run] = sum > 1 ? top + Math.log(sum) : top;
    if (totals[run] > largest) largest = totals[run];
  }
  if (largest > -Infinity) { for (let run = 0; run < totals.length; run++) totals[run] -= largest; }
  return largest;
}

function distribute({ conditional, message: { shares }, n, operands }, joint) {
  const belief = new Float64Array(n);
  for (let run = 0, i = 0; run < shares.length; run++) {
    for (let state = 0; state < n; state++, i++) {
      belief[state] += joint[i] = conditional[i] * shares[run];
    }
  }
  for (const operand of operands) {
    if (operand.shares) scatter(joint, operand.shares.fill(0), operand.maps);
  }
  const total = belief.reduce((sum, own) => sum + own);
  return belief.map((own) => own / total);
}

function gather(clique, operand, { inner, outer }) {
  for (let block = 0, at = 0; block < outer.length; block++) {
    const base = outer[block];
    for (let i = 0; i < inner.length; i++) clique[at++] += operand[base + inner[i]];
  }
}

function scatter(clique, operand, { inner, outer }) {
  for (let block = 0, at = 0; block < outer.length; block++) {
    const base = outer[block];
    for (let i = 0; i < inner.length; i++) operand[base + inner[i]] += clique[at++];
  }
}

/** How much of the posterior passes through the rows of a table that no data reached. */
function unseenShare({ unseen, shares, isCut }) {
  if (!unseen || isCut) return 0;
  const n = shares.length / unseen.length;
  return shares.reduce((sum, share, i) => sum + share * unseen[Math.floor(i / n)], 0);
}

function divergence(p, q) {
  let sum = 0;
  for (let i = 0; i < p.length; i++) {
    if (p[i] > 0 && q[i] > 0) sum += p[i] * (Math.log(p[i]) - Math.log(q[i]));
  }
  return sum;
}
