"""Joins tracklets into identities, within a camera and across cameras."""
