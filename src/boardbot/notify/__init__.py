"""Notifications: sending those in the outbox, and queuing one when health changes."""
