"""The link to Label Studio: its labels come here, and our order of tasks goes there."""
