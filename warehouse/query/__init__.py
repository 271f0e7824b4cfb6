"""Reading the warehouse: users' SQL, and its results as text."""
