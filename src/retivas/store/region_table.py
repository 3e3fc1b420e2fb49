"""A photograph's regions.csv: a row for each region, class of vessel and measurement."""

import csv
import io

from retivas.analysis.result import Analysis
from retivas.analysis.row import rounded
from retivas.core.columns import Value
from retivas.measure.by_region import measure_regions


def region_rows(analysis: Analysis) -> list[dict[str, Value]]:
    """Measure an analysis by region.

    Args:
        analysis: A fresh or a stored analysis.

    Returns:
        Rows with `region`, `vessels`, `measurement`, `value`, `unit` and `flag`. A `value` of None is blank, and `flag`
        has the codes of why it is blank or doubtful, joined by `;`.

    >>> import retivas, skimage.data
    >>> rows = region_rows(retivas.analyze(skimage.data.retina()[::2, ::2]))
    >>> densities = {(row["region"], row["vessels"]): row for row in rows if row["measurement"] == "vessel_density"}
    >>> 0.05 < densities["superior", "all"]["value"] < 0.2
    True
    """
    return [
        {
            "region": found.region,
            "vessels": found.vessels,
            "measurement": found.name,
            "value": rounded(found.value),
            "unit": found.unit,
            "flag": ";".join(dict.fromkeys(note.flag for note in found.notes)),
        }
        for found in measure_regions(analysis.findings)
    ]


def regions_csv(analysis: Analysis) -> bytes:
    """The content of a photograph's regions.csv."""
    rows, text = region_rows(analysis), io.StringIO()
    csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue().encode()
