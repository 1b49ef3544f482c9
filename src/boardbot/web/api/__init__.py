"""The routes for programs: `/api/v1` and `/metrics`."""
