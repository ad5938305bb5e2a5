"""Keeping promises: the list of what is due, and webhooks that tell the business."""
