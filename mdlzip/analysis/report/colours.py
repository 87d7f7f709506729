"""The colours of every figure."""

MODEL, DATA, MARK, FAINT = "#e69f00", "#0072b2", "#d55e00", "#888888"
