(= (formal $result) (let (Error $formal $_) $result $formal))
(= (square $n) (progn (add-atom &work (squared $n)) (* $n $n)))
(= (twice $n) (+ (square $n) (square $n)))
!(twice 1)
!(import! &self "parts/compiling.pl")

; A cache of its own, which reaches the equations on a miss, and code that was compiled before it.
!(test (twice 3) 18)
!(test (collapse (match &work (squared 3) once)) (once))
!(add-atom &annex (= (whose) unknown))
!(test (evalc (whose) &annex) &annex)

(= (tide) high)
!(remove-atom &self (= (tide) high))
!(test (events) ((changed tide) (changed tide) (removed tide)))

(depth 3)
(depth 40)
!(test (collapse (match &self (depth (beyond $m 10)) $m)) (40))

; A condition claims names that nothing lists, and leaves the others native.
!(test (collapse (match &dial-7 (tone $n) $n)) (&dial-7))
!(test (car-atom (formal (catch (add-atom &dial-7 (tone other))))) permission_error)
!(add-atom &dialect (plain))
!(test (collapse (get-atoms &dialect)) ((plain)))

!(add-atom &metta (kind embargo symbol pattern symbol))
!(add-atom &metta (routed-by-shape embargo))
!(add-atom &metta (embargo &dial-1 (tone $n) held))
!(test (car-atom (formal (catch (match &dial-1 (tone $n) $n)))) metta_route_refused)

!(test (kinds) (event ownership service))
!(test (formal (catch (register-prolog! (source ":- multifile seam:atom_aded/2. seam:atom_aded(_, _). typo(x).") (typo))))
       (quote (existence_error seam (/ atom_aded 2))))

!(unregister-prolog! compiling)
!(test (evalc (whose) &annex) unknown)
!(test (collapse (match &self (depth (beyond $m 10)) $m)) ())
