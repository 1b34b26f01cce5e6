"""The returned table, as a frame, a report and a file."""
