"""Where nodes, frames and arcs go, when that is not all left to Graphviz."""
