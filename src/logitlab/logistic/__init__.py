"""The numerical core: arrays in, arrays out, and rows reached only through sums over blocks."""
