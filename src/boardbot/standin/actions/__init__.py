"""What happens on GitHub when someone acts: the change, its limits and its webhooks.

Whether they may is decided before, in `rest` and `graph`.
"""
