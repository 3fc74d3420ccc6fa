"""What the tests of the norms and of SwiGLU share."""

# Rows and columns: either side of a SIMD block, of a tile on each chip, and of the span that the CPU stages.
BOUNDARIES = [(1, 1), (70, 3), (700, 31), (9, 33), (50, 65), (130, 700), (3, 8192), (2, 16385), (2, 100_000)]


def shapes(draw, rows):
    """A dtype row and a shape for each call: every dtype of each tensor, then the boundaries."""
    for place in range(len(rows[0])):
        for dtype in dict.fromkeys(row[place] for row in rows):
            yield draw.pick([row for row in rows if row[place] == dtype]), draw.shape(1, budget=2000)
    yield from ((draw.pick(rows), shape) for shape in BOUNDARIES)
