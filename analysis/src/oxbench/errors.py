class InputError(Exception):
    """A file or an argument that cannot be used. The message is one line and names it."""
