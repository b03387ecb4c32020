"""The top of the page, which `report.md` and the terminal repeat."""
