!(import_prolog_functions_from_file "parts/callbacks.pl" (forever))
!(timeout 0.05 (forever))
