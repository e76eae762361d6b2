"""The one exception that users are meant to read."""


class UserError(ValueError):
    """A fault in the input, the flags or the machine. Binaries print it without a traceback."""
