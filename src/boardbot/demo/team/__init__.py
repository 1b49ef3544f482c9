"""`boardbot demo --team`: four tickets at once, played by a script and narrated."""
