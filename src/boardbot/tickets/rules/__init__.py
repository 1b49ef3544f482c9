"""The rules, one topic a module. Each edits a `Draft`."""
