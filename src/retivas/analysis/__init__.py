"""The result for one photograph, and how it shows itself: as a row of values and as an overlay."""
