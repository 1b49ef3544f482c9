"""The wording of everything that boardbot posts, other than checkpoints. No I/O."""
