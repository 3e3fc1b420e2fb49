import re
import zipfile
from datetime import datetime
from functools import reduce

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


@pytest.mark.parametrize("text", ["1,100.5", "1.100,5", "1\xa0100,5", "1 100.5", "1'100.5", "1100,5"])
def test_thousands_separators_are_read_where_the_decimal_mark_settles_them(tmp_path, text):
    assert parsed(written(tmp_path, f"image\tdisc_x\na\t{text}\n")) == [("a", "", None, 1100.5)]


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
        ("image;disc_x\na;1.234\n", "'1.234' is ambiguous: write 1,234 or 1234"),
        ("image,disc_x\na,inf\n", "row 2, column disc_x: 'inf' is not a plain number"),
        ("image,eye\na,both\n", "row 2, column eye: 'both' is not an eye"),
        ('image,id\n"a,1\nb,2\n', "check its quotes"),
    ],
)
def test_faults_name_their_place(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        parsed(written(tmp_path, text))


def workbook(*rows, **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, pattern in formats.items():
        book.active[cell].number_format = pattern
    return book


def cells(book, folder, replace=()):
    """The rows of a workbook, after any replacements in its XML."""
    book.save(folder / "saved.xlsx")
    with zipfile.ZipFile(folder / "saved.xlsx") as saved, zipfile.ZipFile(folder / "m.xlsx", "w") as changed:
        for name in saved.namelist():
            changed.writestr(name, reduce(lambda text, pair: re.sub(*pair, text), replace, saved.read(name)))
    return [list(row.cells.values()) for row in read_sheet(folder / "m.xlsx")[1]]


def test_a_workbook_whose_main_part_has_another_name(tmp_path):
    workbook(["image"], ["a.png"]).save(tmp_path / "saved.xlsx")
    with zipfile.ZipFile(tmp_path / "saved.xlsx") as saved, zipfile.ZipFile(tmp_path / "m.xlsx", "w") as renamed:
        for name in saved.namelist():
            content = saved.read(name).replace(b"/workbook.xml", b"/workbook2.xml")
            renamed.writestr(name.replace("workbook.xml", "workbook2.xml"), content)
    assert [row.cells for row in read_sheet(tmp_path / "m.xlsx")[1]] == [{"image": "a.png"}]


def test_a_merged_cell_holds_for_all_of_its_rows(tmp_path):
    rows = [["Title"], ["image", "patient", "scale"], [], ["a.png", "P1", 14.5], ["b.png"], [], ["c.png"], ["d.png"]]
    book = workbook(*rows)
    for merged in ("A1:C1", "A2:A3", "B4:B7", "C4:C5"):
        book.active.merge_cells(merged)
    assert cells(book, tmp_path) == [
        *(["a.png", "P1", "14.5"], ["b.png", "P1", "14.5"], ["c.png", "P1", ""], ["d.png", "", ""])
    ]


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        *((7, '"P"000', "P007"), (7, r"\P\-000", "P-007"), (12345, "00-00", "123-45"), (7, '"P"General', "P7")),
        *(("x", '"P"@', "Px"), (7, "@", "7"), (1.1, "0.00", "1.10"), (14.567, "0.0", "14.567"), (7, '#0"L"', "7L")),
        *((7, "000_ ", "007"), (7, "[$-409]000", "007"), (7, "[Red]000_);(000)", "007"), (7, '"P_"* 000', "P_007")),
        *((1234, "#,##0", "1234"), (0.5, "0%", "0.5"), (datetime(2020, 2, 1), "dd/mm/yyyy", "2020-02-01")),
    ],
)
def test_a_cell_reads_as_it_is_shown_unless_that_loses_digits(tmp_path, value, pattern, shown):
    assert cells(workbook(["image", "id"], ["a.png", value], B2=pattern), tmp_path) == [["a.png", shown]]


def test_a_number_keeps_its_value_under_a_format_with_a_unit(tmp_path):
    workbook(["image", "disc_x"], ["a.png", 14], B2='0" px"').save(tmp_path / "m.xlsx")
    assert parsed(tmp_path / "m.xlsx") == [("a.png", "", None, 14)]


def test_a_formula_needs_a_stored_value(tmp_path):
    book = workbook(["=TODAY()"], ["image", "id"], ["a.png", "=1+1", "=2+2"])
    empty, calculated = rb"<v ?/>|<v></v>", (b' fullCalcOnLoad="1"', b"")
    for replace in ([], [(empty, b"<v>0</v>")]):
        with pytest.raises(UsageError, match="cell B3: its formula has no stored value"):
            cells(book, tmp_path, replace)
    assert cells(book, tmp_path, [(empty, b"<v>2</v>")]) == [["a.png", "2"]]
    assert cells(book, tmp_path, [(empty, b"<v>0</v>"), calculated]) == [["a.png", "0"]]
    assert cells(book, tmp_path, [(b'<c r="B3"', b'<c r="B3" t="str"')]) == [["a.png", ""]]


def test_a_second_sheet_of_images_is_named_and_a_code_book_is_not(tmp_path):
    book = workbook(["column", "meaning"], ["image", "The file"], ["id", "Its name"])
    for title in ("2019", "2020"):
        book.create_sheet(title).append(["image"])
        book[title].append([f"{title}.png"])
    with pytest.raises(UsageError, match="sheets '2019' and '2020'"):
        cells(book, tmp_path)
    book["2020"].sheet_state = "hidden"
    assert cells(book, tmp_path) == [["2019.png"]]


@pytest.mark.parametrize(
    "damage", [(b"</sheetData>", b""), (b"<sheets>", b"<"), (b't="n"><v>7', b't="n"><v>x'), (b"<fonts", b"<fonts a='")]
)
def test_a_damaged_workbook_is_named(tmp_path, damage):
    with pytest.raises(UsageError, match=r"m\.xlsx is not an xlsx workbook, is damaged"):
        cells(workbook(["image", "id"], ["a.png", 7]), tmp_path, [damage])


def test_text_that_retivas_guarded_against_spreadsheets_reads_as_it_was_typed(tmp_path):
    (row,) = read_sheet(written(tmp_path, "image,group,name\n'=a.jpg,'+ve,'t Hart\n"))[1]
    assert list(row.cells.values()) == ["=a.jpg", "+ve", "'t Hart"]
