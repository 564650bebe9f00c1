"""Reading the messages of any maker's format into the types of `arena.messages`."""
