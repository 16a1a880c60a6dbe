"""The routes. Each only connects a request to the code that answers it."""
