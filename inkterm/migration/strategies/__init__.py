"""The migration strategies, each of which turns a snapshot into a game of the new story and a trace."""
