"""One file for each way of counting a population."""
