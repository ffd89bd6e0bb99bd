"""A seeded harness that does harm to a mind, and checks that nothing was lost."""
