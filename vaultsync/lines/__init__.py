"""What the owner can do to one line of memory, be it in an episode, a fact or a note."""
