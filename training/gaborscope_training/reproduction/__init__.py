"""The paper again: its Table 1, and its comparison of explanations."""
