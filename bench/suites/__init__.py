"""One module for each `./dev bench NAME`."""
