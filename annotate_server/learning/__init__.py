"""Features, models, strategies and estimates. The server and the simulator both enter through `cycle`."""
