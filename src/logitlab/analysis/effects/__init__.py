"""The shipped model's effects with their 95% bands, and what the rows say beside them."""
