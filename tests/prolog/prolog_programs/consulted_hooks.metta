; Hooks work however their source was loaded.
!(translatePredicate (consult "parts/consulted.pl"))
!(test (collapse (match &tides (tide $level) $level)) (low high))
