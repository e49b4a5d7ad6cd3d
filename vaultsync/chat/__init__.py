"""A message in, memory out: the one path that every assistant's hooks and the bot take."""
