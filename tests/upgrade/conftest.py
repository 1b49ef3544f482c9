from tests.cluster.conftest import database_url, postgres

__all__ = ["database_url", "postgres"]
