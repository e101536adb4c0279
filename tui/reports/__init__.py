"""Results as styled lines or figures, for the command line and the app alike."""
