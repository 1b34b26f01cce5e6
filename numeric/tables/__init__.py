"""Users' tables: reading a file as it was saved, and taking columns from it with errors that name the row.

Nothing is imported here, so that `cells` can be used without loading pandas.
"""
