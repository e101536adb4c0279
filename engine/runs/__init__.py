"""A run that can be stepped, rewound, searched, changed and saved."""
