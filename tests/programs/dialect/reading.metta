! (test (atom_chars "a\"\\") (map-atom ("a" "\"" "\\") $c (atom_concat $c "")))
!(test "one\ntwo" "one
two")
!(test (length (a;comment
                b)) 2)
!(test (length (atom_chars "(;)")) 3)
bare
!(test (match &self bare found) found)
