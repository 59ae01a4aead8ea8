!(import! &self (library lib_json))
!(import! &self (library lib_string))
(= (formal (Error $formal $_)) $formal)
(= (again $text) (json-encode (json-decode $text)))

!(test (again "[123456789012345678901234567890,-1,1.0,1e+100]") "[123456789012345678901234567890,-1,1.0,1.0e+100]")
!(test (again "{\"a\":1,\"b\":{},\"a\":[]}") "{\"a\":1,\"b\":{},\"a\":[]}")
!(test (again "{\"true\":\"\\u00e9\\n\\\"\"}") "{\"true\":\"é\\n\\\"\"}")
!(test (get-value (json-decode "{\"first name\":1}") "first name") 1)
!(test (collapse (get-value (json-decode "{\"a\":1,\"a\":2}") a)) (1 2))
!(test (collapse (json-at (json-decode "{\"a\":[1]}") (superpose ((b) (a 1) (a 0 0))))) ())
; Data is never taken for a call.
!(test (json-encode (json-decode "{\"+\":[1,2]}")) "{\"+\":[1,2]}")

!(test (car-atom (formal (catch (json-decode "[1,]")))) syntax_error)
!(test (car-atom (formal (catch (json-decode "")))) syntax_error)
!(test (formal (catch (json-encode (1 $unknown)))) instantiation_error)
!(test (formal (catch (dict-space ((a 1 2))))) (type_error pair (a 1 2)))

(= (nested $depth) (string-from-chars ((string-repeat "[" $depth) (string-repeat "]" $depth))))
!(test (length (json-decode (nested 100000))) 1)
!(test (string-length (again (nested 1000))) 2000)
!(add-atom &loop (me &loop))
!(test (formal (catch (json-encode &loop))) (resource_error nesting))

; A restricted space cannot read another by encoding it.
!(new-space &box (restricted (grants)))
(= (encoder) (|-> ($space) (json-encode $space)))
!(test (let $encode (encoder) (formal (catch (evalc ($encode &loop) &box))))
       (metta_space_capability_required &box json-encode process))
