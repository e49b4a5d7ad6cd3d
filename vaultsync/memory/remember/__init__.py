"""`log` and `remember`: files one dated line where its kind belongs."""
