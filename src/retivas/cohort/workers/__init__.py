"""The processes that analyse photographs, on this machine or on a cluster."""
