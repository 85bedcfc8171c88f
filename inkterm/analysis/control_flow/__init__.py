"""The control-flow graph of a story, its expressions and source lines, and static reachability."""
