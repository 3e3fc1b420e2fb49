"""The editor, which serves the report's page with tools added."""
