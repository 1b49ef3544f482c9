"""A checkpoint's comment, and reading the answers that people give to it. No I/O."""
