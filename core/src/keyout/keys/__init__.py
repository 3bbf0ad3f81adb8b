"""Printed keys and descriptions."""
