; Facts live in a space, and `match` queries it.
(parent ada ben)
(parent ada cleo)
(parent ben dev)
(parent cleo eve)
(parent eve finn)

(= (child $person) (match &self (parent $person $child) $child))
(= (descendant $person) (child $person))
(= (descendant $person) (descendant (child $person)))
!(test (collapse (descendant ada)) (ben cleo dev eve finn))

; The same function, asked the other way round: whose descendant is eve?
!(test (collapse (let eve (descendant $who) $who)) (cleo ada))

; A conjunction joins patterns on their shared variables.
(= (cousin $person)
   (match &self (, (parent $a $person) (parent $elder $a) (parent $elder $b) (parent $b $other))
          (if (!= $a $b) $other)))
!(test (cousin dev) eve)
