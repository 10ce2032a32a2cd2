"""Any exception as one sentence, for the terminal and for `error` records."""

import errno

from hybrid.core.errors import HybridError


def describe(error: BaseException) -> str:
    if isinstance(error, HybridError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        fix = " Free some space and run the command again." if error.errno == errno.ENOSPC else ""
        return f"{place}{error.strerror}.{fix}"
    return f"Unexpected {type(error).__name__}: {str(error).rstrip('.')}."
