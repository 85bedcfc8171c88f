"""Playthroughs: games recorded as text files, and replayed as tests."""
