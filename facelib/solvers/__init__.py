"""Plain functions on matrices whose columns are samples."""
