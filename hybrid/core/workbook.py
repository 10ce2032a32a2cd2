"""An Excel workbook's first sheet, as the CSV text that Excel would save."""

import csv
import io
import warnings
from pathlib import Path

from hybrid.core.errors import HybridError
from hybrid.core.text import MAX_BYTES, read_bytes


def read_workbook(path: Path) -> str:
    """Formulas give the values that were last saved with them."""
    import zipfile

    import openpyxl

    content, text = io.BytesIO(read_bytes(path)), io.StringIO()
    try:
        if sum(each.file_size for each in zipfile.ZipFile(content).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            sheet = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets[0]
            sheet.reset_dimensions()  # some programs state them wrongly
            csv.writer(text, lineterminator="\n").writerows(sheet.values)
    except Exception as error:  # a damaged workbook raises errors of many kinds
        raise HybridError(
            f'{path}: this workbook cannot be read ({error}). Save it as "CSV UTF-8".'
        ) from error
    return text.getvalue()
