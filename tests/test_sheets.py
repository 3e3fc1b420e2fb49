import openpyxl
import pytest

from retivas.errors import UsageError
from retivas.io.sheets import read_sheet


def parsed(path):
    rows = read_sheet(path)[1]
    return [
        (row.path("image").relative_to(path.parent).as_posix(), row.text("id"), row.eye(), row.number("disc_x"))
        for row in rows
    ]


def written(folder, text):
    (folder / "sheet.csv").write_bytes(text.encode())
    return folder / "sheet.csv"


CLEAN = [("a/1.png", "007", "right", 6.5), ("é, b.png", "8", "left", None)]


@pytest.mark.parametrize(
    "text",
    [
        'image,id,eye,disc_x\na/1.png,007,right,6.5\n"é, b.png",8,left,\n',
        "\ufeffImage;ID;Eye;Disc X\r\na\\1.png;007;OD;6,5\r\n;;;\r\n\r\né, b.png;8;os\r\n",
        "Study, 2024; all eyes\n\nIMAGE\tid\teye\tdisc_x\na/1.png\t007\tR\t6.5\né, b.png\t8\tL\tNA\n",
        'image, id, eye, disc_x,\na/1.png, 007, R, "6,5",\n"é, b.png", 8, L, ,\n',
    ],
)
def test_forms_read_as_the_clean_file(tmp_path, text):
    assert parsed(written(tmp_path, text)) == CLEAN


def test_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    page = book.create_sheet()
    for row in (["Title"], [], ["Image", "id", "eye", "disc_x"], ["a/1.png", 7, "OD", 6.5], [], ["é, b.png", 8, "OS"]):
        page.append(row)
    page["B4"].number_format = "000"
    book.save(tmp_path / "sheet.xlsx")
    assert parsed(tmp_path / "sheet.xlsx") == CLEAN
    assert [row.position for row in read_sheet(tmp_path / "sheet.xlsx")[1]] == [4, 6]


def test_unknown_columns_keep_their_header_and_text(tmp_path):
    sheet, (row,) = read_sheet(written(tmp_path, "image;Blood Pressure\na.png;012,50\n"))
    assert sheet.headers["blood_pressure"] == "Blood Pressure"
    assert row.cells["blood_pressure"] == "012,50"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photo,id\na,1\n", "no column named image"),
        ("image,id,ID\na,1,2\n", "row 1: there are two columns named id"),
        ("image,disc_x\n\na,6,5\n", "row 3: 3 cells under 2 columns"),
        ('image,Disc_X\na,"1,234"\n', "row 2, column Disc_X: '1,234' is ambiguous"),
        ("image,disc_x\na,inf\n", "row 2, column disc_x: 'inf' is not a plain number"),
        ("image,eye\na,both\n", "row 2, column eye: 'both' is not an eye"),
        ('image,id\n"a,1\nb,2\n', "check its quotes"),
    ],
)
def test_faults_name_their_place(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        parsed(written(tmp_path, text))
