"""The seeded fault run. docs/testing.md describes it."""
