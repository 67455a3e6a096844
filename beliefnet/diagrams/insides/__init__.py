"""What is drawn inside a node: evidence, a table, bars or a curve."""
