"""Background work. The only importer of DBOS."""
