(= (from-sibling) beside-the-importer)
