"""Stated limits. Input beyond one is refused at once, with a message that names it."""

CLASSES = 4_000
DETECTORS = 100
SLICES = 100_000
CLUSTERS = 2_000_000
LINE_BYTES = 4 << 20
MEMORY_FLOOR = 1_000_000
