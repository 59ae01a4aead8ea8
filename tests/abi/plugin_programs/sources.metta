; ARGS: -L parts
!(import! &notes "parts/shopping.note")
!(test (get-atoms &notes) (imported shopping.note sources.metta))
!(test (let (Error (metta_extension_refused $_ $why) $_) (catch (load-extension! (library guest) greedy)) $why)
       "`greedy` cannot take the imports of `big.note`: the extension `guest` has them")
!(new-space &box (restricted (grants file)))
!(test (catch (evalc (import! &box "parts/shopping.note") &box))
       (Error (metta_space_capability_required &box import! process) none))

(fact rain)
!(test (collapse (match &self ($head rain) $head)) (known))
!(test (let (Error $formal $_) (catch (import! &self parts/forbidden)) $formal) forbidden)

; An expander leaves nothing in &self.
!(test (held (+ 1 2)) (quote (+ 1 2)))
!(test (collapse (match &self ($a $b $c) $a)) ())

!(unload-extension! guest)
(fact snow)
!(test (collapse (match &self ($head snow) $head)) (fact))
