; What a predicate knows of its caller, and what its caller may do meanwhile.
!(import! &self "parts/callers.pl")

!(add-atom &annex (= (ask) ((whose) (whose-once) (call (whose)) (let $f whose ($f)))))
!(test (evalc (ask) &annex) (&annex &annex &annex &annex))
!(test ((whose) (whose-once)) (&self &self))

!(new-space (shelf 1))
!(test (evalc (whose) (shelf 1)) (shelf 1))
!(test ((boxed 1) (match &metta (effect boxed $class) $class)) ((box 1) nondeterministicReadOnly))

; Silence about volatility permits `memoize`, and `volatile` refuses it.
!(import! &self (library lib_memo))
(= (both $x) (collapse (counted $x)))
!(both 0)
!(memoize counted)
!(test ((both 1) (both 1) (both 2) (calls)) ((1 1) (1 1) (2 2) 3))
!(invalidate-memoize counted)
!(test ((both 1) (calls) (is-memoized counted)) ((1 1) 4 True))
!(test (let (Error (metta_cache_refused $name $_) $_) (catch (memoize ticket)) $name) ticket)

!(import! &self (library lib_thread))
!(test (let* (($a (spawn (meet left right))) ($b (spawn (meet right left)))) ((await $a) (await $b)))
       (right left))
!(test (let* (($a (spawn (guarded-nap))) ($b (spawn (guarded-nap)))) ((await $a) (await $b)))
       (done done))
