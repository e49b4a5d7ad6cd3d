"""Lists the #conflict tags that merges left, and settles each by keeping an alternative."""
