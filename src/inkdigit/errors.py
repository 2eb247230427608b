"""The one exception that users are meant to see."""


class InkdigitError(ValueError):
    """Bad input, told in a line: the file, the cause and the fix."""
