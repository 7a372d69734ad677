"""The seeded power cuts. docs/reference/safety.md describes them."""
