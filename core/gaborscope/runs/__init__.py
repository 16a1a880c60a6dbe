"""From the shots of a run to its figures: a row for each value of a variable, and two fits."""
