import pytest
import xlsxwriter

from annotate_server.files.reading import ReadOptions, open_table


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes under a name, or takes a path. Gives the records and the table."""

    def read(content, name="items.csv", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, ReadOptions(**options)) as table:
            records = list(table.records())
        assert len(records) == table.size
        return records, table

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(corner=(0, 0), **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(corner[0] + number, corner[1], row)
        return path

    return workbook
