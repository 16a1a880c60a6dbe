"""The `bank` recipe: Gabor responses at every scale and direction, pooled into named features."""
