"""Find the parts of a plant on a herbarium sheet, and name the taxon from them (Pryer et al. 2020)."""
