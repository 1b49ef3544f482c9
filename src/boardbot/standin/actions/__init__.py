"""What happens on GitHub when someone acts: the change, its limits and its webhooks.

Access is checked before, in `rest` and `graphql`.
"""
