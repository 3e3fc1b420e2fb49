"""Codes, not sentences."""

from retivas import store
from retivas.core.columns import data_dictionary
from retivas.core.flags import Flag


def test_every_flag_is_in_the_data_dictionary():
    (definition,) = (row["definition"] for row in data_dictionary() if row["name"] == "flags")
    for flag in Flag:
        assert f"{flag}: {flag.sentence}" in definition


def test_each_blank_has_a_flag_and_notes_hold_only_what_is_particular(retina_analysis):
    row = store.values(retina_analysis)
    blanks = [measurement for measurement in retina_analysis.measurements.values() if measurement.value is None]
    assert blanks and all(measurement.notes[0].flag in row["flags"].split(";") for measurement in blanks)
    assert "no_scale" in row["flags"] and "pixel" not in row["notes"] and "% of zone B" in row["notes"]
    assert row["verdict"] == ""
