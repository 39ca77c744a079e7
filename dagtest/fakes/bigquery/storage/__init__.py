"""Tables, their schemas and values, and the warehouse that holds them."""
