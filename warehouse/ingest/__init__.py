"""Files into the warehouse: plan what to read, stage the rows, admit or refuse each file, then publish."""
