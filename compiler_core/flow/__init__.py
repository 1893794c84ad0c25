"""What statements read and write, how control flows, and which copy of each variable is current."""
