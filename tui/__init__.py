"""The app and the command line. Nothing here does learning arithmetic."""
