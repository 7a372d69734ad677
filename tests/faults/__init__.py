"""The seeded fault run. docs/dev/testing.md describes it."""
