"""A module for each command, with its PURPOSE, `add_arguments` and `run`."""
