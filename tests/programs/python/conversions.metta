; What py-call passes to Python, and what it makes of the result.
(= (shown $x) (py-call (builtins.repr $x)))
(= (value $source) (py-call (builtins.eval $source (py-call (dict)))))

!(test (shown (a "b" 1 2.5 (True ()))) (py-call (str "['a', 'b', 1, 2.5, ['true', []]]")))
!(test (repr (shown ((@ none) (@ true) (@ other)))) "[None, True, ['@', 'other']]")
!(test (py-call (.upper "abc")) ABC)
!(test (py-call ("os.path.join" a b)) a/b)
!(test (py-call (math.floor -2.5)) -3)
!(test (py-call (operator.lshift -1 80)) -1208925819614629174706176)
!(test (py-call (operator.rshift 1208925819614629174706176 79)) 2)
!(test (if (py-call (operator.lt 1 2)) yes no) yes)
!(test ((py-call (bool False)) (py-call (bool True)) (py-call (.upper False))) (False True FALSE))
!(test (value "[None, False, [1.5, 'x']]") ((@ none) (@ false) (1.5 x)))
!(test (value "(n * n for n in range(3))") (0 1 4))
!(test (py-call (http.HTTPMethod "GET")) GET)

; A tuple goes back as a tuple, and a program's own subtraction as a list.
!(test (repr (py-call (divmod 7 2))) "(- 3 1)")
!(test (== (py-call (divmod 7 2)) (py-call (divmod 10 3))) True)
!(test (repr (shown (py-call (divmod 7 2)))) "(3, 1)")
!(test (repr (shown (quote (- 3 1)))) "['-', 3, 1]")

; Other objects stay in Python.
!(test (let* (($table (py-call (dict))) ($_ (py-call (.setdefault $table key 5))))
         (py-call (.get $table key)))
       5)
!(test (let $o (py-call (types.SimpleNamespace))
         (progn (py-call (setattr $o size 3)) (py-call (getattr $o size))))
       3)

; The sequence is CPython's own.
!(test (progn (py-call (random.seed 42)) ((py-call (random.randint 1 100)) (py-call (random.random))))
       (82 0.11133106816568039))

(= (formal $error) (let (Error $formal $_) $error $formal))
!(test (let ($kind $name $_) (formal (catch (value "1 / 0"))) ($kind $name))
       (python_error ZeroDivisionError))
!(test (formal (catch (py-call (abs $unbound)))) instantiation_error)
!(test (collapse (py-call (superpose ("time.time" time.time ())))) ())
!(test (car-atom (formal (catch (py-call (1 2))))) BadArgType)

(= (sum-to $n $total) (if (== $n 0) $total (sum-to (- $n 1) (py-call (operator.add $total $n)))))
!(test (sum-to 300 0) 45150)
