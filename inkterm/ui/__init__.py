"""The Textual app. Widgets render a session and post messages; they store no game state."""
