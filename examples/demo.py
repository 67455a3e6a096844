"""The main job, as `make demo` runs it: learn, save, query and draw.

Usage: python examples/demo.py WATERMELON_TABLE OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import beliefnet as bn


def main(table, folder):
    folder.mkdir(parents=True, exist_ok=True)
    model, picture = folder / "watermelon.json", folder / "watermelon.svg"

    melons = bn.read_table(table)
    bn.save(bn.learn(melons), model)
    net = bn.load(model)
    print(f"Learned from {len(melons)} melons:")
    for parent, child in net.edges:
        print(f"  {parent} -> {child}")

    evidence = {"texture": "clear"}
    print("\nIs a melon with a clear texture good?")
    for state, probability in bn.query(net, "good", evidence).items():
        print(f"  {state:<4}{probability:.3f}")

    bn.draw(net, show="marginals", evidence=evidence).save(picture)
    print(f"\nWrote {model} and {picture}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
