"""Errors that are meant for users to read."""

import platform
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from textwrap import shorten


class HybridError(Exception):
    """Bad input. The message names the file, the cause and the fix. Exit status 1."""


class UsageError(HybridError):
    """A wrong argument, such as an unknown domain or fact. Exit status 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """End an error about an unknown name: the closest known one, else all of them."""
    by_folded = {each.casefold(): each for each in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return f'Did you mean "{by_folded[close[0]]}"?'
    return f"Choose from: {shorten(', '.join(by_folded.values()), 2000)}."


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless the extra's top-level modules are present."""
    if all(find_spec(module) for module in modules):
        return
    if (extra, platform.system(), platform.machine()) == ("train", "Darwin", "x86_64"):
        raise HybridError(
            "This needs TensorFlow, which has no build for Intel Macs. Train on another machine "
            "and copy the workspace back: its model runs here."
        )
    raise HybridError(
        f'This needs the "{extra}" extra. In the project\'s folder, run: pip install ".[{extra}]" '
        "(or add it to the extras that you gave to `uv tool install`)."
    )
