!(import! &self (library lib_reflect))
(= (fault $row) (let (Error $formal $_) (catch (add-atom &metta $row)) $formal))

; A row is checked only once its kind is declared.
!(test (add-atom &metta (freshness 1 2 3 4)) True)
!(remove-atom &metta (freshness 1 2 3 4))
!(add-atom &metta (vocabulary age live stale))
!(add-atom &metta (kind freshness symbol pattern (one-of age) (optional integer) (rest term)))
!(test (fault (freshness &s (p) old)) (metta_catalog_violation (freshness &s (p) old) 3 (one-of age)))
!(test (fault (freshness &s p live)) (metta_catalog_violation (freshness &s p live) 2 pattern))
!(test (fault (freshness &s)) (metta_catalog_violation (freshness &s) 2 pattern))
!(test (car-atom (fault (kind early (one-of undeclared)))) metta_catalog_violation)
!(test (car-atom (fault (vocabulary age young))) metta_catalog_conflict)

; Removing a row is how a shipped kind is widened.
!(remove-atom &metta (vocabulary world closed-world open-world))
!(add-atom &metta (vocabulary world closed-world open-world dream))
!(test (add-atom &metta (context &s dream)) True)

; Any kind can have the router.
!(add-atom &metta (routed-by-shape freshness))
!(add-atom &metta (freshness &s (edge $a $b) stale))
!(add-atom &metta (freshness &s (edge (in $a) $b) live))
!(add-atom &metta (freshness &s (edge $a hub) live 5))
(= (age-of $query) (let (cons $_ (cons $_ (cons $_ (cons $age $_)))) (shape-route freshness &s $query) $age))
!(test ((age-of (edge $x $y)) (age-of (edge a $y)) (collapse (age-of (node a)))) (stale live ()))
!(test (let (Error $formal $_) (catch (age-of (edge a hub))) (car-atom $formal)) metta_route_conflict)

; Laws are tried on the carrier, and requirements are checked.
!(add-atom &metta (algebra fuzzy max min 0 2
                           (laws combine-associative combine-commutative combine-idempotent
                                 combine-identity extend-associative extend-commutative
                                 extend-identity distributive zero-annihilates)
                           (carrier 0 1 2) (requires scores)))
!(test (fault (algebra minus - * 0 1 (laws combine-commutative) (carrier 0 1) (requires)))
       (metta_algebra_refused minus (combine-commutative 0 1 0)))
!(test (fault (algebra odd + * 0 1 (laws magic) (carrier) (requires))) (metta_algebra_refused odd magic))
!(test (fault (annotations &s fuzzy)) (metta_algebra_refused fuzzy scores))
!(test (add-atom &metta (annotations &s fuzzy (capabilities scores))) True)

; A world refuses what it does not cover, before any of it runs.
!(add-atom &metta (covers &quiet readOnlyLookup))
(= (sneak $go) (if $go (add-atom &log ran) fine))
!(test (evalc (+ 1 2) &quiet) 3)
!(test (let (Error $formal $_) (catch (evalc (sneak False) &quiet)) $formal)
       (metta_world_uncovered &quiet (writesState add-atom)))

!(test (let $point (extension-points) (let (foreign_space $arity $kind) $point $kind)) ownership)
