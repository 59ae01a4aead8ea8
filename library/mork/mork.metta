; Rules of one shape share their code, as all that `eval` runs does.
(= (__mm2-run $query) (eval $query))
