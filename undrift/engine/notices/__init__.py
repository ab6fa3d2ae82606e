"""Tells people what happened, through SNS, EventBridge and Slack."""
