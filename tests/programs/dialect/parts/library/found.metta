(= (from-library) in-the-library)
