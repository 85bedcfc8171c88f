"""The screen of `check --review`: one decision per cause."""
