"""The routes, one module to a resource. A view validates, calls one use case and returns."""
