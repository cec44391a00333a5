"""Pure models: they use no store and read no clock."""
