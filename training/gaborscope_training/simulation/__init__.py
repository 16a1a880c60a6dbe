"""Simulated shots of a condensate, labelled by NIST's rule or by their phase."""
