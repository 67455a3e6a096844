// Exact answers for a linear Gaussian network, by exchanging regressions (Lauritzen and Jensen
// 2001). No matrix is inverted and no variance is subtracted, so any units serve, as does a
// variance of 0.
//
// An equation says that the sum of `weights` times the nodes is `side`, give or take `variance`.
// `size` is that of the terms that `side` was made from. Parents are numbered before children.

export class Regressions {
  /** Two numbers that must be equal may differ by the share `rounding` of their terms. */
  constructor({ regressions, rounding }) {
    this.regressions = regressions;
    this.rounding = rounding;
  }

  /** Each node's posterior, or null if the findings contradict an exact relation. */
  answer(findings) {
    const rows = []; // for each free node, its regression on the free nodes before it
    for (const node of this.regressions.keys()) {
      if (findings.get(node)?.verb === "do") continue;
      const equation = this.#equation(node, findings);
      if (!findings.has(node)) rows[node] = equation;
      else if (!this.#absorb(equation, rows)) return null;
    }
    const beliefs = [];
    for (const node of this.regressions.keys()) {
      const settled = { mean: findings.get(node)?.value, sd: 0, loadings: [] };
      beliefs.push(rows[node] ? this.#substitute(rows[node], node, beliefs) : settled);
    }
    return { beliefs, unseen: [] };
  }

  /** Each node's mutual information with the target, which is infinite if it would settle it. */
  *gains(_findings, { beliefs }, target) {
    yield;
    const unit = ({ loadings, sd }) => beliefs.map((_, k) => (loadings[k] ?? 0) / sd);
    const aim = unit(beliefs[target]);
    return beliefs.map((belief) => {
      if (!belief.sd || !beliefs[target].sd) return 0;
      const own = unit(belief);
      const correlation = own.reduce((sum, loading, k) => sum + loading * aim[k], 0);
      if (Math.abs(correlation) < this.rounding) return 0;
      if (Math.abs(correlation) < 0.5) return -Math.log1p(-(correlation ** 2)) / 2;
      return -Math.log(Math.hypot(...own.map((x, k) => this.#less(x, correlation * aim[k]))));
    });
  }

  #equation(node, findings) {
    const { parents, slopes, intercept, variance } = this.regressions[node];
    const weights = new Float64Array(node + 1);
    const equation = { weights, side: intercept, size: Math.abs(intercept), variance };
    for (const [other, weight] of [[node, 1], ...parents.map((own, i) => [own, -slopes[i]])]) {
      const known = weight * (findings.get(other)?.value ?? 0);
      weights[other] = findings.has(other) ? 0 : weight;
      equation.side -= known;
      equation.size += Math.abs(known);
    }
    return equation;
  }

  /** Let an observed node's equation correct each regression in turn. Says if it can hold. */
  #absorb(equation, rows) {
    for (let node = equation.weights.length - 1; node >= 0; node--) {
      const [weight, row] = [equation.weights[node], rows[node]];
      if (!weight) continue;
      const { weights, side, size, variance } = equation;
      const total = variance + weight * weight * row.variance;
      const [keep, gain] = total ? [variance / total, weight * row.variance / total] : [1, 0];
      for (let k = 0; k < node; k++) {
        const [mine, theirs] = [weights[k], row.weights[k]];
        weights[k] = this.#less(mine, weight * theirs);
        row.weights[k] = this.#less(keep * theirs, -gain * mine);
      }
      equation.side -= weight * row.side;
      equation.size += Math.abs(weight) * row.size;
      equation.variance = total;
      row.side = keep * row.side + gain * side;
      row.size = keep * row.size + Math.abs(gain) * size;
      row.variance *= keep;
    }
    return equation.variance > 0 || Math.abs(equation.side) <= this.rounding * equation.size;
  }

  /** A node as its mean plus its `loadings` on independent standard normals. */
  #substitute({ weights, side, variance }, node, beliefs) {
    const loadings = new Float64Array(node + 1);
    let mean = side;
    for (let other = 0; other < node; other++) {
      const [weight, theirs] = [weights[other], beliefs[other].loadings];
      if (!weight) continue;
      mean -= weight * beliefs[other].mean;
      for (let k = 0; k <= other; k++) loadings[k] = this.#less(loadings[k], weight * theirs[k]);
    }
    loadings[node] = Math.sqrt(variance);
    return { mean, sd: Math.hypot(...loadings), loadings };
  }

  /** A difference, which is 0 if rounding alone could have made it. */
  #less(a, b) {
    return Math.abs(a - b) < this.rounding * Math.abs(a) ? 0 : a - b;
  }
}
