!(progn (import! &self "parts/hosts.pl") (empty))
!(sulk)
