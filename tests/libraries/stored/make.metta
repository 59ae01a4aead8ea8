; Release 0.2.0 ran this in this folder. Later engines must load its files, so do not make them again.
!(import! &self (library lib_string))
(= (text $codes) (string-from-codes $codes))
(= (symbol $codes) (atom_concat "" (text $codes)))
(= (keep $atom) (add-atom &s $atom))

!(add-atoms! &s (quote (bare () $alone 7 "alone" bare
                        (integers 0 -1 1152921504606846975 -1152921504606846977 123456789012345678901234567890)
                        (floats 0.1 -0.0 1e22 5e-324 1.7976931348623157e308)
                        (booleans True False)
                        (variables $x $y $x (inner $y $z))
                        (symbols é 😀 a"b a\u0041 $ ! 1. -)
                        (strings "" "a \"b\" ; (c)" "C:\\users\\bin\\files" "\\u0041" "é😀")
                        (: twice (-> Number Number))
                        (= (twice $x) (* 2 $x)))))
!(keep (controls (text (0 8 9 10 12 13 10 13 160))))
!(keep (invisible (symbol (97 160 98)) (symbol (8203)) (symbol (65279 97))))
!(save-space! &s "text.metta")
!(save-space! &s "text.metta.gz")

; Only the binary form holds these.
!(keep (odd (symbol (97 32 98)) (symbol ()) (symbol (49)) (symbol (36 120)) (symbol (84 114 117 101))))
!(keep (closure (+ 1)))
!(keep (open (cons a $tail)))
!(keep (endless (min inf inf) (min nan nan)))
!(save-space! &s "binary.space")
!(save-space! &s "binary.space.gz")
