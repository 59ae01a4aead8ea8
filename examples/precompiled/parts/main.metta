; Uses the compiled library. Neither primality.metta nor LLVM has to be there.
!(import! &self "primality.so")

!(test (length (collapse (primes-to 100000))) 9592)

; Its atoms and types come with it.
!(test (collapse (match &self (twins $low $high) $high)) (5 13))
!(test (get-type (prime 7)) Bool)

; So do its equations. Changing one retires the native code that relied on it.
!(remove-atom &self (= (divides $d $n) $body))
(= (divides $d $n) (and (== $d 2) (== (% $n 2) 0)))
!(test (collapse (primes-to 10)) (2 3 5 7 9))
