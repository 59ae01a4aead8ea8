; The `#` relations that a call from Prolog leaves waiting hold in Prolog, and afterwards in MeTTa.
(= (below $limit) (let True (#< $x $limit) $x))
(= (above $limit) (let True (#> $x $limit) $x))
(= (successor $x) (#+ $x 1))
!(import_prolog_functions_from_file "parts/relations.pl"
    (sifted solved chained joined small limit also-different))

!(test (collapse (sifted)) (3 4))
!(test (solved) 9)
!(test (chained) 3)
!(test (collapse (joined)) (3 4))
!(test (collapse (let $x (car-atom ((small))) (let $x (superpose (3 7 4)) $x))) (3 4))
!(test (collapse (progn (limit $x) (let $x (superpose (3 7 4)) $x))) (3 4))
; The caller's own relations hold as well.
!(test (collapse (let* ((True (#> $x 3)) (True (limit $x)) ($x (superpose (3 7 4)))) $x)) (4))
!(test (let (Error ($kind $_) $_) (catch (also-different)) $kind) representation_error)
