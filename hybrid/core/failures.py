"""Any exception as one sentence, for the terminal and for `error` records."""

import errno

from hybrid.core.errors import HybridError


def describe(error: BaseException) -> str:
    if isinstance(error, HybridError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or give a smaller input."
    if isinstance(error, RecursionError):
        return "An input is nested too deeply, as a chain of hundreds of subclasses is."
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}.{_fix(error)}"
    return f"Unexpected {type(error).__name__}: {str(error).rstrip('.')}."


def _fix(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return " Free some space and run the command again."
    if isinstance(error, PermissionError):  # on Windows, also for a file that Excel has open
        return " Check its permissions, and close any program that has it open."
    return ""
