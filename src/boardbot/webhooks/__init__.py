"""Webhooks: checking and storing deliveries, then turning them into events."""
