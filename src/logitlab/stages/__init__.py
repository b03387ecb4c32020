"""The seven stages, each a thin module that loads, calls down and saves; and what runs them."""
