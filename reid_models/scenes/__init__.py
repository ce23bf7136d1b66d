"""Whole frames with boxes, classes and identities: what the joint detectors train on."""
