"""Things with a day: plans that were said in passing, reminders, and answering by date."""
