"""A message in, memory out: the one path that every assistant's hooks and the bot take.

Start at `api`. Before the model answers, `memory_block` builds what it is given. Afterwards
`intake` stores the exchange as an episode, posts it in its room, and hands it to `learn`.
"""
