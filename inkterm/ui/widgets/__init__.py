"""The widgets of the play screen. None imports a screen or the app."""
