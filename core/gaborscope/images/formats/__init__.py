"""One module for each family of files. A reader takes the bytes, `select` and a budget."""
