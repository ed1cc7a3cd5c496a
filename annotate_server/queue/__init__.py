"""What Redis holds: ranked queues, leases and requests for jobs. All of it can be rebuilt from SQL."""
