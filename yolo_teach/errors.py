"""The one error that is the user's to fix."""


class InputError(ValueError):
    """A file, name or setting that cannot be used. The message says which, why, and what to do about it."""


def check_fraction(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {value}")
    return value
