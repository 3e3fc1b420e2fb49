from .columns import COLUMNS, data_dictionary, values
from .folder import RESULT_FORMAT, analysis_files, read_analysis, read_result

__all__ = ["COLUMNS", "RESULT_FORMAT", "analysis_files", "data_dictionary", "read_analysis", "read_result", "values"]
