"""Notes, identity and beliefs in the store. The rules are in `stages.knowledge`."""
