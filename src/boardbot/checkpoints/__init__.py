"""The command parser, and every word that boardbot posts. No I/O."""
