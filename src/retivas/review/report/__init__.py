"""The report, which opens from disk."""
