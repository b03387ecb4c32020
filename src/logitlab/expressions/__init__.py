"""SQL expressions as data: a tree of listed operations, which can neither run code nor read a
file."""
