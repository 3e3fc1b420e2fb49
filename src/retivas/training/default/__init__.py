"""The default recipe: vessel and landmark networks, each taught by a larger one."""
