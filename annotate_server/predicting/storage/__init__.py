"""The file format of fitted models: JSON and arrays in one `.npz`. docs/methods.md describes it."""
