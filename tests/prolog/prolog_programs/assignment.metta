; A predicate that overwrites a part of its argument changes no MeTTa term.
!(import_prolog_function numlist)
!(import_prolog_function sum_list)
!(test (let $numbers (numlist 1 100)
         (progn (sum_list $numbers) (translatePredicate (nb_setarg 1 $numbers 1000)) (sum_list $numbers)))
       5050)

; A library's predicate does so, and gives the same term back.
!(use-module! nb_set)
!(import_prolog_function empty_nb_set)
!(import_prolog_function nb_set_to_list)
!(register-prolog! (source "adding(Set, Key, Set) :- add_nb_set(Key, Set).") (adding))
(= (add-all $n $set) (if (== $n 0) $set (add-all (- $n 1) (adding $set $n))))
!(test (let* (($few (add-all 30 (empty_nb_set))) ($more (adding $few 1000)))
         ((sum_list (nb_set_to_list $few)) (sum_list (nb_set_to_list $more))))
       (465 1465))

; Equal rows are separate terms.
!(import_prolog_functions_from_file "parts/assigning.pl" (grid mark marks))
!(test (let* (($empty (grid 20)) ($marked (mark (mark $empty 3 4) 5 6))) ((marks $empty) (marks $marked)))
       (0 2))
