"""Writing Markdown safely: escaping, sanitising, and splitting long comments. No I/O."""
