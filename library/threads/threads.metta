; The loops of `hyperpose` and of futures.

; An answer travels with the bindings and relations that it gives the variables of the branches.
(= (__hyperpose $thunks)
   (if (__may-branch $thunks)
       (let* (($variables (__variables-of $thunks))
              ($mailbox (__start-branches $thunks $variables))
              ((cons $answer $variables) (__answers-in $mailbox)))
             (__resume-relations $answer))
       (let $thunk (superpose $thunks) ($thunk))))

(= (__answers-in $mailbox)
   (let $batch (__take-answers $mailbox)
        (if (== $batch ()) (empty) (superpose ((superpose $batch) (__answers-in $mailbox))))))

(= (__answers-of $future)
   (let (cons $answer $_) (let $all (__await $future) (superpose $all))
        (__resume-relations $answer)))

(= (__run-job $mailbox $thunk $variables)
   (__deliver $mailbox (cons (__with-relations ($thunk) $variables) $variables)))
