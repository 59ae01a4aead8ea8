!(test (repr (early 1)) "(early 1)")
(= (early $x) called)

(= (caller) (late 1))
!(test (repr (caller)) "(late 1)")
(= (late $x) (+ $x 1))
!(test (caller) 2)
!(remove-atom &self (= (late $x) (+ $x 1)))
!(test (repr (caller)) "(late 1)")

(= (show $x) (repr $x))
(= (shown) (show (+ 1 2)))
!(test (shown) "3")
(: show (-> Atom String))
!(test (shown) "(+ 1 2)")

; A body that is running keeps its meaning.
(= (define-and-use) (progn (add-atom &self (= (fresh) 1)) (repr (fresh))))
!(test (define-and-use) "(fresh)")
!(test (fresh) 1)
