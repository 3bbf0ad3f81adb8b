"""Seeds, pollen and other single objects under a microscope: masks, measurements and names."""
