(= (formal (Error $formal $_)) $formal)
!(test (catch (+ 1 2)) 3)
!(test (collapse (catch (empty))) ())
!(test (formal (catch (/ 1 0))) (evaluation_error zero_divisor))
!(test (formal (catch (+ $x 1))) instantiation_error)
; Earlier answers stand, and the error ends the rest.
!(test (collapse (case (catch (/ 6 (superpose (2 0 3)))) (((Error $_ $_) failed) ($x $x))))
       (3 failed))
!(test (progn (catch (let $x 1 (/ $x 0))) (is-var $x)) True)
; A catch that has answered does not take the errors of what follows it.
!(test (formal (catch (let $x (catch (superpose (0 1))) (outer (/ 1 $x)))))
       (evaluation_error zero_divisor))
; An Error that is only written is data.
!(test (repr (wrapped (Error mine here))) "(wrapped (Error mine here))")

(= (one $x) $x)
!(test (car-atom (catch (one 1 2))) Error)
