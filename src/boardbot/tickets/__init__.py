"""The pure core: what a ticket is and how events change it. No I/O and no clock."""
