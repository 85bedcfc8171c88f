"""Pictures: detecting the terminal's graphics, rendering to rows, and loading in the background."""
