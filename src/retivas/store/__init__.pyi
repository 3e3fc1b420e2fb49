from .folder import analysis_files, read_analysis, values
from .formats import RESULT_FORMAT
from .region_table import region_rows
from .result import read_result

__all__ = [
    "RESULT_FORMAT",
    "analysis_files",
    "read_analysis",
    "read_result",
    "region_rows",
    "values",
]
