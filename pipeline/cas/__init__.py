"""XMI, XCAS and JSON CAS: from their bytes to tables, and back."""
