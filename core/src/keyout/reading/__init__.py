"""Tables, cells and names as people write them."""
