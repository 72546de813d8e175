"""Signs that a table does not mean what it seems to. Each guard is a function from a table to a `Doubt` or None."""
