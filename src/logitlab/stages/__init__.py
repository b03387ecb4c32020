"""The seven stages. Each loads its records, calls its analysis, and saves the result."""
