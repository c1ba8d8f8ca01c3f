"""Stage 2 when scoring: one interpolated look-up in the table that `density.py` makes."""

from msgspec import Struct

GRID_RADIUS = 24  # the grid has a point at each whole log odds, out to this far
GRID_SIZE = 2 * GRID_RADIUS + 1
_LAST = GRID_SIZE - 1 - 1e-9


class Stage2(Struct, frozen=True):
    """Two scales take stage 1's components to log odds. `table[envelope][content]` corrects their sum."""

    envelope_scale: float
    content_scale: float
    offset: float
    table: list[list[float]]

    def log_ratio(self, envelope: float, content: float) -> float:
        """The log of spam's density over ham's. It rises with both components."""
        envelope *= self.envelope_scale
        content = content * self.content_scale + self.offset
        if not self.table:
            return envelope + content
        y = min(max(envelope + GRID_RADIUS, 0.0), _LAST)
        x = min(max(content + GRID_RADIUS, 0.0), _LAST)
        row, column = int(y), int(x)
        x -= column
        below, above = self.table[row], self.table[row + 1]
        low = below[column] + x * (below[column + 1] - below[column])
        high = above[column] + x * (above[column + 1] - above[column])
        return envelope + content + low + (y - row) * (high - low)
