"""`retivas app`: the steps from a folder of photographs to saved tables, as one more view of the editor's page."""
