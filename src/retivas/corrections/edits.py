"""The kinds of edit, and what each must record."""

KEYS = {
    "vessel": {"class", "lines"},
    "disc": {"x", "y", "diameter_px"},
    "accept": {"overrules"},
    "reject": set(),
}
