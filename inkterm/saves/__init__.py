"""Saved games: the `GameRecord`, a codec for each file format, and the `Snapshot` facade over them."""
