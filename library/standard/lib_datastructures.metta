; A queue, and a set kept in a space. See docs/libraries.md.

; (queue BACK FRONT SIZE), with the newest item first in BACK and the oldest first in FRONT.
; It is never written as a call, since a program may have a function named `queue`.
(= (empty-queue) (quote (queue () () 0)))

(= (enqueue $item (cons queue ($back $front $size)))
   (let* (($longer (cons $item $back)) ($more (+ $size 1))) (quote (queue $longer $front $more))))

(= (dequeue $item (cons queue ($back $front $size)))
   (let $left (- $size 1)
        (if (== $front ())
            (let (cons $item $others) (reverse $back) (quote (queue () $others $left)))
            (let (cons $item $others) $front (quote (queue $back $others $left))))))

; The space gets (s NAME), where NAME spells the atom.
(= (add-unique-or-fail $space $atom)
   (let $name (repra $atom)
        (case (once (match $space (s $name) seen)) ((Empty (add-atom $space (s $name)))))))
