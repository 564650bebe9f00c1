"""What answers say and how they are shown. No Django."""
