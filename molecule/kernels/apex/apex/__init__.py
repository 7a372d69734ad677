"""A stand-in with Apex's build interface and module names."""
