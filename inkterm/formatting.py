"""Text formatting for the messages of all packages."""


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, pluralized unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` limited to `max_length` characters, with a final ellipsis if it was truncated."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def format_location(knot_path: str) -> str:
    """Return a prepositional phrase for `knot_path`, which is empty for top-level content."""
    return f"in {knot_path}" if knot_path else "at the top of the story"
