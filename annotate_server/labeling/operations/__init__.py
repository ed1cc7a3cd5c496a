"""Running an installation: backups, restoring, monitoring, health and deletion."""
