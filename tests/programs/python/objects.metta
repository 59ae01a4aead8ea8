!(test (py-dot (py-atom "complex(2, 8)") imag) 8.0)
!(test ((repr (py-list (1 2))) (py-tuple (py-list (1 2))) (repr (py-dict (("a" 1))))) ("[1, 2]" (1 2) "{'a': 1}"))
!(test ((py-atom int) "ff" (Kwargs (base 16))) 255)
; An endless iterator is read only as far as is asked.
!(test (collapse (take 3 (py-iter (py-atom "itertools.count(5)")))) (5 6 7))
!(test (car-atom (catch (py-iter 7))) Error)
!(test (let $f (py-atom math.hypot (-> Number Number Number)) (Both ($f 3 4) (get-type $f)))
       (Both 5.0 (-> Number Number Number)))
