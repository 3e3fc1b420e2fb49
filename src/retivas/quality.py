from retivas.types import Quality


def assess(*args: object) -> Quality:
    return Quality(1.0)
