"""The command line: arguments in, tables or JSON out. Heavy imports wait until a command runs."""
