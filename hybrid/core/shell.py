"""Commands that a message suggests, ready to paste into this system's shell."""

import os
import shlex


def typed(*words: object) -> str:
    """A `hybrid` command with these arguments."""
    return quoted("hybrid", *words)


def quoted(*words: object) -> str:
    """As this system's shell needs them."""
    if os.name == "nt":
        from subprocess import list2cmdline

        return list2cmdline(map(str, words))
    return shlex.join(map(str, words))
