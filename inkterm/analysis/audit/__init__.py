"""The audit of one story: its errors, endings, loops, and unreached lines with their reasons."""
