"""From raw rows to a table: its header, ids, numbers and cells."""
