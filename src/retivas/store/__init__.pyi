from .columns import COLUMNS, data_dictionary
from .folder import analysis_files, read_analysis
from .formats import RESULT_FORMAT
from .region_table import region_rows
from .result import read_result
from .row import values

__all__ = [
    "COLUMNS",
    "RESULT_FORMAT",
    "analysis_files",
    "data_dictionary",
    "read_analysis",
    "read_result",
    "region_rows",
    "values",
]
