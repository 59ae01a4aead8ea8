; Tests that a space's provider does what it says. See docs/extending.md.
; Each answers one string for each check, or raises at the first that fails.

; Only reads, so the space must have atoms.
(= (check-space-provider $space) (__check-provider $space ()))

; Also adds these atoms, and removes them again.
(: check-space-provider (-> %Undefined% Atom %Undefined%))
(= (check-space-provider $space $samples) (__check-provider $space $samples))
