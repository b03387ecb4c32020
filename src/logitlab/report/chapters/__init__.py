"""The evidence under the findings. Each module makes one chapter of the page from records."""
