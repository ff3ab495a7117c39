"""Each result table, declared once. A new one takes a file in `analysis/sql/` and an entry here."""
