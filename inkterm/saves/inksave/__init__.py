"""The `.inksave` file format. See docs/save-format.md."""
