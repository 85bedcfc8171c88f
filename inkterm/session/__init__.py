"""A play session, shared by the app and plain mode: commands, save files, autosave and live edit."""
