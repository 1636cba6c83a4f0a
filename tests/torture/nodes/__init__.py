"""The nodes of a run, and the faults that strike them."""
