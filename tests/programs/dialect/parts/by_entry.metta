(= (from-entry) beside-the-entry-file)
