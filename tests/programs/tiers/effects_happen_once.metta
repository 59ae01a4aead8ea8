; Leaving native code halfway through a body must not repeat what the body has done.
!(change-state! calls 0)
(= (step $x) (progn (change-state! calls (+ (get-state calls) 1)) (add-atom &log $x) (* $x 2)))
(= (heat $n) (if (== $n 0) hot (progn (step $n) (heat (- $n 1)))))
!(test (heat 100) hot)
!(test ((step 0.25) (step 1152921504606846975)) (0.5 2305843009213693950))
!(test (car-atom (catch (step a))) Error)
!(test (get-state calls) 103)
!(test (length (collapse (get-atoms &log))) 103)
