"""What it takes to behave on real terminals and slow links."""
