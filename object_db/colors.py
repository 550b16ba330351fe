"""The colour words."""

COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
"""The eleven basic colour terms of English, on which speakers agree best."""

COLOR_SYNONYMS = {"grey": "gray", "silver": "gray", "violet": "purple"}

PAINTS = {
    "red": "#c81e1e",
    "orange": "#f07810",
    "yellow": "#f5d018",
    "green": "#2c9a38",
    "blue": "#1f56c8",
    "purple": "#70309e",
    "pink": "#f58cb8",
    "brown": "#70421e",
    "black": "#1b1b1d",
    "white": "#f2f2f0",
    "gray": "#84868a",
}
"""An undisputed sRGB example of each, for the starter objects and for meshes that bring no colour."""
