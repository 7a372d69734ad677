"""The seeded power cuts. docs/safety.md describes them."""
