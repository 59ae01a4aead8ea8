; A queue, and a set kept in a space. See docs/libraries.md.

; (queue BACK FRONT SIZE), with the newest item first in BACK and the oldest first in FRONT.
(= (empty-queue) (quote (queue () () 0)))

(= (enqueue $item (queue $back $front $size)) (queue (cons $item $back) $front (+ $size 1)))

(= (dequeue $item (queue $back $front $size))
   (if (== $front ())
       (let (cons $item $others) (reverse $back) (queue () $others (- $size 1)))
       (let (cons $item $others) $front (queue $back $others (- $size 1)))))

; The space gets (s NAME), where NAME spells the atom.
(= (add-unique-or-fail $space $atom)
   (let $name (repra $atom)
        (case (once (match $space (s $name) seen)) ((Empty (add-atom $space (s $name)))))))
