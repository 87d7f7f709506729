from reference.views.columns import LAYOUT, SETTINGS, columns, join

__all__ = ["LAYOUT", "SETTINGS", "columns", "join"]
