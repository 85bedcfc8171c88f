"""The seeded, coverage-guided search over the paths of a story, which `check` and `audit` share."""
