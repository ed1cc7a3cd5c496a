"""Checking the labels: reviewers' decisions, their queue, wrong labels, and the team's reliability."""
