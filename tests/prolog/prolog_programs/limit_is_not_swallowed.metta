; Prolog's catch/3 takes every exception, and still the limit ends the run.
(= (spin $n) (spin (+ $n 1)))
!(import_prolog_functions_from_file "parts/callbacks.pl" (swallow))
!(catch (inferences 1000 (swallow)))
