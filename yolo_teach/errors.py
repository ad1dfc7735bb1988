"""The one error that is the user's to fix."""


class InputError(ValueError):
    """A file, name or setting that cannot be used. The message says which, why, and what to do about it."""
