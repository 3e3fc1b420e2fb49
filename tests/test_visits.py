"""Visits as people name and date them take their true order, or are refused."""

import itertools
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retivas.errors import UsageError
from retivas.io.sheets import read_sheet
from retivas.io.visits import Timeline, VisitCheck


def ordered(photographs, others=()):
    timeline = Timeline()
    for cells in (*photographs, *others):
        timeline.see(*cells)
    return timeline.order("01", photographs)


@pytest.mark.parametrize(
    "names",
    [
        "baseline|6 months|12 months",
        "Baseline|month 6|Month 12|year 2",
        "screening|BL|W2|M1|M12|Y2|final",
        "day -7|day 0|2 weeks|1 year|1 year 6 months",
        "pre-op|1 week post-op|3 months post-op",
        "month-6|month-12",
        "V2|V10",
        "baseline|visit 1|Visit_2|visit 10",
        "baseline|follow-up 2|follow-up 10",
        "baseline|follow-up",
        "pre|post",
        "first|2nd|third",
        "-1|0.25|0,5|2|10",
        "2019|2021",
        "11.2023|05.2024",
        "2023.2|2023.11",
        "Nov 2023|May 2024",
        "28-Dec-23|5-Mar-24|1-Apr-24",
        "13/02/2024|05/03/2024|01/01/2025",
        "02/13/2024|03/05/2024|01/01/2025",
        "31122023|15012024",
        "September 3rd, 2023|5 March 2024|06MAR2024|20240307",
        "2019-12-31|2020-01-02T08:00|2020-01-02T10:00+01:00|2020-01-02 1:30 PM|2020-11-01",
    ],
)
def test_names_take_their_true_order(names):
    for listed in itertools.islice(itertools.permutations(enumerate(names.split("|"))), 0, 50, 7):
        assert [visit.rank for visit in ordered([(name, "") for _, name in listed])] == [rank for rank, _ in listed]


@pytest.mark.parametrize(
    "names",
    [
        "05/03/2024|04/06/2024",
        "05/03/2024|13/02/2024|02/13/2024",
        "13/02/24|12/03/25",
        "|2|3",
        "NA|V2",
        "spring|autumn",
        "A|B",
        "V1|month 6",
        "baseline|V0",
        "baseline|pre",
        "baseline|follow-up|6 months",
        "baseline|2024-03-05",
        "Q4 2023|Q1 2024",
        "Dec-23|Mar-24",
        "11.23|05.24",
        "311223|150124",
        "V1.2|V1.10",
        "D-7|D1",
        "day \u22127|day 1",
        "12 months before|6 months before",
    ],
)
def test_names_that_do_not_settle_the_order_are_refused_with_the_remedy(names):
    with pytest.raises(UsageError, match=r"subject '01'.*(year first|column named date|Fill it in)"):
        ordered([(name, "") for name in names.split("|")])


def test_a_date_settles_any_name_and_is_enough_alone():
    visits = ordered([("spring", "2024-04-01"), ("", "2023-01-09 14:00"), ("V1", "2025-01-01"), ("spring", "")])
    assert [(visit.rank, visit.name) for visit in visits] == [
        (1, "spring"),
        (0, "2023-01-09"),
        (2, "V1"),
        (1, "spring"),
    ]
    assert [visit.rank for visit in ordered([("post", "2024-04-01"), ("pre", "2024-04-01")])] == [1, 0]
    assert [visit.rank for visit in ordered([("1 year", ""), ("12 months", ""), ("baseline", "")])] == [1, 1, 0]
    again = ordered([("check", "2025-04-01"), ("check", "2024-04-01"), ("check", "2024-04-09")])
    assert [(visit.rank, visit.name) for visit in again] == [(1, "check 2025-04-01"), (0, "check"), (0, "check")]
    assert ordered([("anything", "")])[0].rank == 0
    with pytest.raises(UsageError, match="contradict"):
        ordered([("1", "2025-01-01"), ("2", "2024-01-01"), ("3", "")])


@given(
    days=st.lists(st.dates(date(1990, 1, 1), date(2040, 1, 1)), min_size=1, max_size=4),
    spelling=st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%d-%b-%y", "%Y%m%d", "%B %d, %Y"]),
)
def test_a_date_is_read_truly_or_not_at_all(days, spelling):
    try:
        visits = ordered([("", day.strftime(spelling)) for day in days])
    except UsageError as error:
        assert "ambiguous" in str(error) and "%b" not in spelling.lower()
    else:
        assert [visit.date.day.date() for visit in visits] == days


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["05/03/2024"], "can be 2024-03-05 or 2024-05-03"),
        (["2024-03-05", "45356"], "row 3, column Visit date: '45356' is not a date"),
        (["2024-02-30"], "is not a date"),
        (["05/03/2024", "13/02/2024", "NA"], None),
    ],
)
def test_a_manifests_dates_are_checked_together(tmp_path, cells, message):
    lines = [f"{n}.png,{n},{cell}" for n, cell in enumerate(cells)]
    (tmp_path / "m.csv").write_text("\n".join(["image,Subject,Visit date", *lines]))
    sheet, rows = read_sheet(tmp_path / "m.csv")
    check = VisitCheck(sheet.headers)
    try:
        for row in rows:
            check.add(row)
        check.finish()
    except UsageError as error:
        assert message and message in str(error)
    else:
        assert message is None
