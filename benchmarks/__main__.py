"""Run every benchmark, or those named: `python -m benchmarks structure gibbs`."""

import subprocess
import sys

TOPICS = (
    "structure",
    "long_search",
    "continuous",
    "temporal",
    "causal",
    "exact",
    "gates",
    "markov",
    "gibbs",
    "tolerance",
    "honesty",
    "em",
    "structural_em",
    "validation",
    "decisions",
    "classifiers",
    "mcmc",
    "files",
    "page",
    "scale",
    "startup",
    "waiting",
)


def main(topics):
    if unknown := set(topics).difference(TOPICS):
        sys.exit(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(TOPICS)}")
    # A process each, so that one's memory and threads do not weigh on the next.
    commands = {topic: [sys.executable, "-m", f"benchmarks.{topic}"] for topic in topics or TOPICS}
    if failed := [topic for topic, command in commands.items() if subprocess.call(command)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
