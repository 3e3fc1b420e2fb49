"""The photographs of a run, found in folders or listed in a manifest."""
