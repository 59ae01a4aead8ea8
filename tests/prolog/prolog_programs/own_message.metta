!(import! &self "parts/errors.pl")
!(zip (1) ())
