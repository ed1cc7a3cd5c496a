"""Writing an Excel workbook, a row at a time."""

from collections.abc import Iterable
from pathlib import Path

import xlsxwriter

from annotate_server.errors import TooLarge
from annotate_server.files import limits
from annotate_server.predicting.inputs.columns import Column, Value

_ROWS, _COLUMNS, _CHARACTERS = 1_048_575, 16_384, 32_767  # Excel's own limits
_INSTEAD = "Export as CSV, JSON Lines or Parquet."


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _spec: str) -> str:
        return repr(self).upper()


def write_workbook(path: Path, header: list[Column], rows: Iterable[list[Value]]) -> None:
    limits.check_count(len(header), _COLUMNS, f"A sheet holds at most {{}} columns. {_INSTEAD}")
    most = min(_ROWS, limits.WORKBOOK_CELLS // len(header) - 1)
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as workbook:
        sheet = workbook.add_worksheet("items")
        sheet.freeze_panes(1, 0)
        bold = workbook.add_format({"bold": True})
        for at, column in enumerate(header):
            sheet.write_string(0, at, column.name, bold)
        for number, row in enumerate(rows, 1):
            limits.check_count(number, most, f"A sheet this wide holds at most {{}} items. {_INSTEAD}")
            for at, cell in enumerate(row):
                if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):
                    sheet.write_number(number, at, _AllDigits(cell))
                elif cell is None:
                    continue
                elif len(text := str(cell)) > _CHARACTERS:
                    raise TooLarge(
                        f"The item {row[0]!r} has more than {_CHARACTERS:,} characters in the column "
                        f"{header[at].name!r}, and a spreadsheet would cut them off. {_INSTEAD}"
                    )
                elif text.startswith("<r>") and text.endswith("</r>"):
                    # XlsxWriter takes such a string for markup of its own and writes it unescaped.
                    sheet.write_rich_string(number, at, text[:1], text[1:2], text[2:])
                else:
                    sheet.write_string(number, at, text)  # never a formula or a link
