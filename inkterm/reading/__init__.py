"""Text presentation of a game: sanitization, markup, paragraphs, search and transcripts."""
