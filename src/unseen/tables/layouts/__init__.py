"""The shapes in which people keep their records, each read from a table into what a design needs."""
