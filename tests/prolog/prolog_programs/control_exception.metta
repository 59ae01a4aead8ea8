!(import! &self "parts/errors.pl")
!(catch (stop))
