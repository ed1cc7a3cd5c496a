"""One reader for each format. Each gives raw rows."""
