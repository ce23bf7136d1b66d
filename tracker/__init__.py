"""Tracks people and vehicles across cameras."""
