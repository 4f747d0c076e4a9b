"""How large input may be. Each limit is checked before the memory is spent."""

from recgauge.core.errors import InputError

MAX_EVENTS = 50_000_000
MAX_ITEMS = 2_000_000
MAX_COLUMNS = 1_000
MAX_BYTES = 2 * 2**30
"""The most that one file may hold, uncompressed, if it is read whole."""
MAX_ARCHIVE_BYTES = 8 * 2**30
MAX_EMPTY_CELLS = 5_000_000
"""In a sheet or a JSON file, where an empty cell takes no room until it is read."""
LOOK_AHEAD = 60
"""How many rows are searched for a header."""


def refuse_too_many(place: object, what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"{place} has more than {limit:,} {what}, the limit. Use a part of it.")


def too_sparse(cells: int, filled: int) -> bool:
    return cells - filled > max(MAX_EMPTY_CELLS, 10 * filled)
