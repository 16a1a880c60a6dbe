"""Finding the excitations of a condensate, and measuring each."""
