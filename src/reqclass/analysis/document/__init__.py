"""What a report is made of, and the formats that it is written in."""
