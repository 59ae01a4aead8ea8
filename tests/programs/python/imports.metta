; A file is run once, can import its neighbours, and is not mistaken for a module of its name.
!(import! &self "parts/counter.py")
!(import! &self parts/counter.py)
!(test (py-call (counter.bump)) 11)
!(import! &self "parts/other/../counter.py")
!(test (py-call (counter.bump)) 12)

!(import! &self "parts/other/string.py")
!(test (py-call (string.own)) mine)
!(test (py-call (getattr (py-call (importlib.import_module string)) octdigits)) (py-call (str "01234567")))

!(test ((py-atom math.gcd) 12 18) 6)
!(test (map-atom (1 4) (py-atom "lambda x: math.isqrt(x) + 1")) (2 3))
!(test (size-atom (py-atom "[1, 2, 3]")) 3)
