"""What the suites share: inputs, checks, timing, results files and tables."""
