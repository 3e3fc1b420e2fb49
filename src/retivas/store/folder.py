"""The files of one photograph's folder, and reading them back."""

import zlib
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from retivas.analysis import pictures as drawn
from retivas.analysis.result import Analysis
from retivas.analysis.row import values
from retivas.errors import InputError
from retivas.store import formats
from retivas.store.arrays import graph_npz, read_arrays
from retivas.store.records import require_intact
from retivas.store.region_table import regions_csv
from retivas.store.restoring import without_arrays
from retivas.store.result import describe, read_result, result_json
from retivas.store.shapes import shapes_script
from retivas.store.vessel_tables import calibre_csv, segments_csv


def analysis_files(
    analysis: Analysis, *, pictures: bool = True, probability: bool = False, regions: bool = False
) -> dict[str, bytes]:
    """Make the files that `retivas analyze` writes for one photograph.

    Args:
        analysis: A result of `retivas.analyze`.
        pictures: Whether to make the masks, the overlay and the graph.
        probability: Whether to make probability.png.
        regions: Whether to make regions.csv.

    Returns:
        The content of each file, by its name. Write result.json last: it marks the folder complete.

    >>> import retivas, skimage.data
    >>> sorted(analysis_files(retivas.analyze(skimage.data.retina()), pictures=False))
    ['calibre.csv', 'result.json', 'segments.csv']
    """
    frame = analysis.findings.frame
    files = {formats.SEGMENTS: segments_csv(analysis), formats.CALIBRE: calibre_csv(analysis)}
    if pictures:
        assert analysis.fundus is not None
        photograph = drawn.preview(analysis.fundus)
        files |= {
            formats.VESSELS: drawn.grey_png(analysis.vessels),
            formats.AV: drawn.av_png(analysis.av),
            formats.FIELD: drawn.grey_png(frame.to_file(analysis.findings.field)),
            formats.PHOTO: drawn.jpeg(photograph),
            **vessel_files(analysis, drawn.overlay(analysis, photograph)),
        }
    if probability:
        found = analysis.segmentation
        files[formats.PROBABILITY] = drawn.grey_png(analysis.vessels if found is None else frame.to_file(found.levels))
    if regions:
        files[formats.REGIONS] = regions_csv(analysis)
    return files | {formats.RESULT: result_json(describe(analysis, values(analysis)))}


def vessel_files(analysis: Analysis, overlay: np.ndarray) -> dict[str, bytes]:
    """Return the files, other than tables, that show which vessels were measured."""
    return {
        formats.OVERLAY: drawn.jpeg(overlay),
        formats.GRAPH: graph_npz(analysis),
        formats.SHAPES: shapes_script(analysis),
    }


def read_analysis(folder: str | Path, *, vessel_map: bool = True) -> Analysis:
    """Open the automatic analysis in a photograph's folder, whichever release stored it.

    Args:
        folder: The photograph's folder, as the `folder` column names it below the output folder.
        vessel_map: Whether to decode av.png, which takes most of the time. Without it, `av` is an empty array.

    Returns:
        The analysis with its stored values and without corrections. Nothing is measured again, so a measurement that
        the release which stored it lacked is blank.

    >>> import retivas, skimage.data, tempfile
    >>> analysis = retivas.analyze(skimage.data.retina())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sizes = [Path(folder, name).write_bytes(content) for name, content in analysis_files(analysis).items()]
    ...     read_analysis(folder)["avr"] == analysis["avr"]
    True
    """
    folder = Path(folder)
    require_intact(folder, [formats.RESULT, formats.GRAPH, formats.FIELD, *[formats.AV] * vessel_map])
    result = read_result(folder)
    if not (folder / formats.GRAPH).is_file():
        raise InputError(f"{folder.name} has no masks or graph: analyse it again without --tables-only")
    analysis = without_arrays(result)
    try:
        graph, visible, vessels = read_arrays(folder, result["calibre_vessels"], analysis.landmarks.disc)
    except (BadZipFile, zlib.error, EOFError, OSError, ValueError, KeyError) as error:
        raise InputError(f"{formats.GRAPH} in {folder.name} is damaged: analyse the photograph again") from error
    frame = analysis.findings.frame
    field = frame.from_file(drawn.read_grey_png(folder / formats.FIELD) > 0)
    av = frame.from_file(drawn.read_av_png(folder / formats.AV)) if vessel_map else analysis.findings.av
    findings = replace(analysis.findings, field=field, av=av, graph=graph, visible=visible)
    return replace(analysis, findings=findings, calibre_vessels=vessels)
