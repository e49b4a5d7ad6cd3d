"""Workers: a note for each run that was started, until it says that it is done."""
