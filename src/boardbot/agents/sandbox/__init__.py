"""Running processes in isolation from the service."""
