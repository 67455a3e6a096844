"""The script that `Diagram` runs: DOT on standard input, a picture on standard output.

Graphviz keeps global state, holds the GIL and is deaf to Ctrl-C. In a process of its own it can
serve several threads, be interrupted, and fail without taking the caller along.
"""

import sys

#: Among the defaults, this has neato route the arcs that dot could not. It is also
#: written to standard error, after dot's complaints of them.
REROUTE = "--reroute"


def main(file_format: str, *defaults: str) -> None:
    """`defaults` are graph attributes, as NAME=VALUE, that hold unless the figure sets its own."""
    from pygraphviz import AGraph

    graph = AGraph(string=sys.stdin.buffer.read().decode())
    for name, value in (default.split("=") for default in defaults if default != REROUTE):
        graph.graph_attr[name] = graph.graph_attr.get(name) or value
    if REROUTE in defaults:
        graph.layout("dot")
        graph.graph_attr.update(layout="nop2", splines="true")
        print(REROUTE, file=sys.stderr, flush=True)
    sys.stdout.buffer.write(graph.draw(format=file_format, prog="dot"))


if __name__ == "__main__":
    main(*sys.argv[1:])
