"""What each stage tells the reader, and its tracked metrics, tables and plots."""
