"""`gaborscope simulate`."""


def simulate() -> None:
    """Write simulated shots."""
