"""What a sentence says, worked out by rules: no language model, no disk and no vault.

`spoken` finds the owner's own assertions in a message, and `extract` makes facts of them. `topics`
gives a fact its category. `claims` tells duplicates and contradictions, and whom a fact names.
`secrets` and `spoken_secrets` find what is masked, and `personal` what an episode encrypts.
"""
