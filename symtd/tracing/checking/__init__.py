"""Running a function on symbols and on floats, and weighing what the runs show."""
