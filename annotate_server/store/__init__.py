"""The record: SQL tables and their queries, and the files that can be rebuilt from them."""
