"""Polling GitHub for what webhooks missed or do not carry."""
