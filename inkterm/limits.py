"""Size and time limits. Each is far above what real stories need; docs/limits.md explains them."""

FILE_BYTES = 128 * 2**20
"""Maximum size on disk of a story, a source file or a save."""

SOURCE_NESTING = 50
"""Maximum nesting depth of braces, parentheses, calls and operators in ink source."""

CONTAINER_DEPTH = 200
"""Maximum nesting depth of containers in compiler output."""

INCLUDE_DEPTH = 32
"""Maximum length of a chain of INCLUDE statements."""

INCLUDES = 10_000
"""Maximum number of INCLUDE statements processed per story. A file counts each time it is included."""

STORY_NESTING = 500
"""Maximum nesting depth of JSON arrays and objects in a compiled story."""

TURN_STEPS = 30_000_000
"""Maximum work per turn. An instruction counts by its kind, and by the size of its strings and lists."""

TURN_MEMORY = 64 * 2**20
"""Maximum estimated size in bytes of the live temps and arguments of one turn."""

TURN_EXTERNAL_CALLS = 100_000
"""Maximum number of calls to bound external functions per turn. Each result is stored."""

CALL_DEPTH = 20_000
"""Maximum nesting depth of function and tunnel calls, or of threads, in one turn."""

TURN_TEXT = 2_000_000
"""Maximum number of output characters per turn. Each text, glue or newline event counts as at least 4."""

STRING_LENGTH = 500_000
"""Maximum length of a string value."""

TURN_CHOICES = 10_000
"""Maximum number of choices per turn."""

SAVE_BYTES = 256 * 2**20
"""Maximum decompressed size of a save."""

SAVE_PART_BYTES = 32 * 2**20
"""Maximum decompressed size of one chapter of a save."""

SAVE_PART_ITEMS = 2_000_000
"""Maximum number of array and map elements per chapter. The writer splits a chapter that exceeds it."""

INKLE_SAVE_BYTES = 16 * 2**20
"""Maximum size of a save in the JSON format of inkle's runtime."""

INKLE_SAVE_FLOWS = 1_000
"""Maximum number of flows in a save from inkle's runtime."""

SAVE_TURNS = 1_000_000
"""Maximum number of turns per save."""

NAME_LENGTH = 1_000
"""Maximum length of a knot, label, variable or list name in ink source."""

ARCHIVE_ENTRIES = 50_000
"""Maximum number of entries in the zip archive or directory tree of a published game."""

ARCHIVE_BYTES = 4 * 2**30
"""Maximum total decompressed size of a zip archive. `FILE_BYTES` applies to each entry that is read."""

PICTURE_PIXELS = 64_000_000
"""Maximum width times height of a picture."""
