"""Reading text: tables, cells and numerals."""
