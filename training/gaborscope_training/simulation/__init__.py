"""Simulated shots of a condensate, labelled by NIST's rule."""
