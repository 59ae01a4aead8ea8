; After a rollback, everything answers as it did before.
(: undone (-> Atom %Undefined%))
(= (undone $body) (collapse (transaction (progn (eval $body) (empty)))))

; Types: their copies, and their order.
(: rex Dog)
(: rex Pet)
!(undone (add-atom &self (: rex Dog)))
!(undone (remove-atom &self (: rex Dog)))
!(test (collapse (get-type rex)) (Dog Pet))
(: rex Dog)
!(subtract-atom &self (: rex Dog))
!(test (collapse (get-type rex)) (Dog Pet))

; A function that is large enough to be partitioned.
(= (define $n) (if (< $n 100) (progn (add-atom &self (= (square $n) (* $n $n))) (define (+ $n 1))) done))
!(define 0)
!(undone (progn (remove-atom &self (= (square 3) $_)) (square 9)))
!(test (map-atom (2 3 4 99) square) (4 9 16 9801))

; State cells: changed, made, and in nested transactions.
!(change-state! purse (coins 5))
!(undone (progn (change-state! purse (coins 0)) (change-state! debt 1)))
!(test (get-state purse) (coins 5))
!(test (car-atom (catch (get-state debt))) Error)
!(catch (transaction (progn (change-state! purse (coins 1)) (/ 1 0))))
!(test (get-state purse) (coins 5))
!(transaction (progn (change-state! purse (coins 6)) (undone (change-state! purse (coins 7)))))
!(test (get-state purse) (coins 6))
!(undone (transaction (change-state! purse (coins 8))))
!(test (get-state purse) (coins 6))

; Reactions fire in the order in which they were declared.
!(add-atom &metta (on &door (knock) (insert &log earlier)))
!(add-atom &metta (on &door (knock) (insert &log later)))
!(undone (remove-atom &metta (on &door (knock) (insert &log earlier))))
!(add-atom &door (knock))
!(test (collapse (get-atoms &log)) (earlier later))

; A library's equation is still a library's, which a program's own builtin does not reach into.
!(import! &self (library lib_he))
!(undone (remove-atom &self (= (if-equal $_ $_ $_ $_) $_)))
(= (!= $a $b) mine)
!(test (if-equal 1 2 same different) different)

; An arrow that is declared while its function is away applies when that returns.
(= (twin $x) ($x $x))
(= (ask) (twin (+ 1 1)))
!(test (ask) (2 2))
!(progn (remove-atom &self (= (twin $_) $_))
        (add-atom &self (: twin (-> Atom %Undefined%)))
        (add-atom &self (= (twin $x) ($x $x))))
!(test (ask) (quote ((+ 1 1) (+ 1 1))))
