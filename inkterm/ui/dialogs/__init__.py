"""The modal screens."""
