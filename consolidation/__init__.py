"""The backward pass: what sleep computes from the winner log. Nothing here does I/O."""
