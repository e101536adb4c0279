"""Pictures as styled lines, for panes and the command line alike. Nothing here needs Textual."""
