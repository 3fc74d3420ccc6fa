"""The `ms-ops` command, and what it runs."""
