"""From photographs to a study: registration, change between visits, and rows per person."""
