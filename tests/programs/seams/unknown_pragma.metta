!(test (pragma! colour blue) ())
