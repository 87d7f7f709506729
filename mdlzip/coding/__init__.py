"""Integer codes, frequency tables and the range coder. Nothing here knows of any model."""
