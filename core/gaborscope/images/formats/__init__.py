"""One module for each family of files. Each has `read(data, select, budget)`."""
