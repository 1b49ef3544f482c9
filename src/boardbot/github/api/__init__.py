"""Named, typed operations on GitHub, one module for each topic."""
