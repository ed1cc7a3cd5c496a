"""The HTTP API: one module per resource. A view validates, calls one use case and returns."""
