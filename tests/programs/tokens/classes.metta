; A token class applies to the forms after it, and only to whole tokens.
(before 5km)
!(register-token! "[0-9]+km" distance)
(after 5km 5kms)
!(test (match &self (before $x) (repr $x)) "5km")
!(test (match &self (after $x $y) (repr ($x $y))) "((distance \"5km\") 5kms)")

; The same pattern replaces its constructor, and a class comes before numbers and strings.
!(register-token! "[0-9]+km" length-of)
!(test (repr 7km) "(length-of \"7km\")")
!(register-token! "0[0-9]+" padded)
!(test (repr 007) "(padded \"007\")")
!(register-token! "\"@.*\"" handle)
!(test (car-atom "@x") handle)
!(unregister-token! "0[0-9]+")
!(test 007 7)

!(test (let (Error ($kind $_) $_) (catch (register-token! "(" broken)) $kind) syntax_error)
