; ARGS: -L parts
(= (names) (map-atom (loaded-extensions) car-atom))
!(test (names) ())

; A program's own equations win, and load nothing.
(= (held $x) mine)
!(test ((held 1) (names)) (mine ()))

; A name that is passed as a value is a use too, and so is one in a restricted space.
!(new-space &box (restricted))
!(test (catch (evalc (guarded 1) &box))
       (Error (metta_space_capability_required &box guarded process) none))
!(test ((names) (held 1)) ((guest) mine))
!(test (repr (map-atom (8 9) mod7)) "(1~7 2~7)")
!(test (test-extension! guest) True)

; `call` hands over what has no function, and the extension brings those that it needs.
!(test (call (+ 1 2)) 3)
!(test (names) (guest))
!(test (call (unheard-of (+ 1 2))) (got (unheard-of 3)))
!(test (names) (guest example caller))

; One that is missing raises where it is reached, and nowhere else.
(= (show $paints) (if $paints (paint wall) bare))
!(test (show False) bare)
!(test (catch (show True)) (Error (metta_extension_required paint painter) none))
(= (refusal $name)
   (case (catch (require-extension! $name)) (((Error (metta_extension_refused $_ $why) $_) $why))))
!(test (refusal gallery)
       "it needs the extension `painter`, which cannot be loaded: `metta-painter.so` is not installed; install the package painter")
!(test (refusal hen)
       "it needs the extension `egg`, which cannot be loaded: it needs the extension `hen`, which cannot be loaded: it needs itself: hen needs egg needs hen")
!(test (refusal garbled)
       "its control file `parts/metta-extensions/garbled.metta` has the unknown fact `(colour blue)` on line 2")
!(test (names) (guest example caller))
