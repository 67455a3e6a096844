"""The one look of every figure.

The colours are Okabe and Ito's, which colour-blind readers can tell apart. Marks differ in weight
or dashes too, so that a figure survives printing in grey.
"""

from dataclasses import dataclass
from typing import TypeAlias

Attributes: TypeAlias = dict[str, object]

INK, MUTED, RULE = "#222222", "#666666", "#999999"
LINE, SHADE, TRACK = "#555555", "#d9d9d9", "#ececec"
BLUE, VERMILION, ORANGE = "#0072b2", "#d55e00", "#e69f00"
PALE_BLUE, PALE_ORANGE = "#dcecf7", "#fbe6d4"
BLUE_WASH = "#cfe4f2"
GREEN, PALE_GREEN, PALE_YELLOW = "#009e73", "#d3efe6", "#fbf7c6"

# Each character takes the first of these that has it.
FONT = "Helvetica,Arial,DejaVu Sans,Noto Sans CJK SC,PingFang SC,Microsoft YaHei,sans-serif"

GRAPH: Attributes = {"fontsize": 10, "nodesep": 0.3, "ranksep": 0.42, "pad": 0.1, "margin": 0}
WIDE_RANK_SEPARATION = 0.55
NODE: Attributes = {
    "shape": "box",
    "style": "rounded,filled",
    "color": LINE,
    "fillcolor": "white",
    "fontsize": 12,
    "penwidth": 0.9,
    "margin": "0.12,0.06",
    "width": 0.5,
    "height": 0.36,
}
CONTINUOUS: Attributes = {"shape": "ellipse", "margin": "0.06,0.04"}
DIAMOND: Attributes = {"shape": "diamond", "margin": "0.04,0.02"}
FRAME: Attributes = {
    "style": "rounded,filled",
    "color": "#c4c4c4",
    "fillcolor": "#f6f6f6",
    "penwidth": 0.6,
    "fontsize": 12,
}
#: A fill for each group's nodes, and a line and a wash for its box.
GROUP_COLOURS = (
    ("#b5dcf4", "#3d93c4", "#edf6fc"),
    ("#f7d58e", "#c48700", "#fdf6e7"),
    ("#9fdcc6", "#009e73", "#eaf7f2"),
    ("#e8c0d7", "#b8628f", "#faf0f5"),
    ("#f6f09a", "#a39a1c", "#fdfce9"),
    ("#eeaa82", VERMILION, "#fcf0e9"),
    ("#b3b0e0", "#6c66b5", "#f2f1fa"),
    ("#c9bfa8", "#85795c", "#f6f4ef"),
)
GROUP_FONT_SIZE = 11
EDGE: Attributes = {"color": LINE, "penwidth": 0.9, "arrowsize": 0.7, "fontsize": 9}


def group_box(number: int) -> Attributes:
    _, line, wash = GROUP_COLOURS[number % len(GROUP_COLOURS)]
    label = {"fontsize": GROUP_FONT_SIZE, "labelloc": "t", "labeljust": "l"}
    return FRAME | label | {"color": line, "fillcolor": wash, "margin": 8}


@dataclass(frozen=True)
class Mark:
    """How one kind of node or edge is set apart, and what the legend calls it, if anything."""

    meaning: str | None
    attributes: Attributes


PLAIN = Mark(None, {})

DECISION = Mark("decision", {"style": "filled", "fillcolor": PALE_ORANGE, "penwidth": 1.4})
UTILITY = Mark("utility", {"style": "filled", "fillcolor": PALE_GREEN})
OBSERVED = Mark("observed", {"fillcolor": SHADE, "color": INK})
HIGHLIGHTED = Mark(None, {"fillcolor": PALE_BLUE, "color": BLUE, "penwidth": 2})
SHIELDED = Mark(None, {"fillcolor": PALE_ORANGE, "color": VERMILION, "peripheries": 2})
TREATMENT = Mark("treatment", {"fillcolor": PALE_GREEN, "color": GREEN, "penwidth": 2})
OUTCOME = Mark("outcome", {"fillcolor": PALE_BLUE, "color": BLUE, "peripheries": 2})
HIDDEN = Mark("hidden", {"style": "rounded,filled,dashed", "fontcolor": MUTED})
ADJUSTED = Mark("adjusted", {"fillcolor": SHADE, "color": INK, "penwidth": 1.6})
FORBIDDEN = Mark("must not be adjusted", {"fillcolor": SHADE, "color": VERMILION, "penwidth": 2.8})
FORCED = Mark("intervened on", {"fillcolor": PALE_YELLOW})

CAUSAL = Mark("causal path", {"color": GREEN, "penwidth": 1.7})
BIASING = Mark("biasing path", {"color": VERMILION, "penwidth": 2.6})
CUT = Mark("cut", {"color": RULE, "style": "dashed", "arrowhead": "teeonormal"})
ON_PATH = Mark(None, {"color": BLUE, "penwidth": 2.2})
MARRIAGE = Mark("added between parents", {"color": VERMILION, "penwidth": 1.5, "style": "dashed"})
SHARED = Mark("in both", {})
MISSING = Mark("missing", {"color": BLUE, "penwidth": 1.6, "style": "dashed"})
EXTRA = Mark("extra", {"color": VERMILION, "penwidth": 1.8, "style": "dotted"})
MISORIENTED = Mark("misoriented", {"color": ORANGE, "penwidth": 2.8})
STRONG = Mark("strong", {"color": BLUE, "penwidth": 2, "weight": 10})  # kept short
WEAK = Mark("weaker", {"color": RULE, "fontcolor": MUTED, "style": "dashed"})
