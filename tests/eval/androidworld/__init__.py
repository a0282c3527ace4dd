"""Runs AndroidWorld with Tapfleet as its agent. See docs/androidworld.md."""
