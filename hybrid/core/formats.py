"""The versions of stored formats: refuse a newer one, and migrate an older one."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from hybrid.core.errors import HybridError

T = TypeVar("T")


def check_format(found: object, newest: int, source: object) -> int:
    """The version that `source` states, if it is one from 1 to `newest`."""
    for version in range(1, newest + 1):
        if str(found) == str(version):
            return version
    raise HybridError(
        f"{source}: it has format {found}, and this release reads format {newest}. Upgrade hybrid."
    )


def migrate(stored: T, found: object, steps: Sequence[Callable[[T], T]], source: object) -> T:
    """`stored` in the newest format. The first step makes format 2 of format 1, and so on."""
    for step in steps[check_format(found, len(steps) + 1, source) - 1 :]:
        stored = step(stored)
    return stored
