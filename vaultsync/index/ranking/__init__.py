"""From a query to ordered rows: cheap signals pick candidates, then all signals score them."""
