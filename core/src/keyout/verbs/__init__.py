"""What users ask for. The command line, the Python API and the browser page all call these functions."""
