"""What a mind knows: notes, identity, beliefs and context. The rules, without I/O."""
