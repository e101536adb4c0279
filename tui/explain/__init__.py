"""Events as styled lines, for the Update pane and `qtui trace` alike."""
