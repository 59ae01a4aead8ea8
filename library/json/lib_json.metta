; JSON. An object is a space of (KEY VALUE) atoms. See docs/libraries.md.

(= (json-decode $text) (__json-decode $text))
(= (json-encode $value) (__json-encode $value))
(= (dict-space $pairs) (__dict-space $pairs))

(= (get-keys $object) (match $object ($key $_) $key))
(= (get-value $object $key)
   (let $symbol (__json-key $key)
        (case (match $object ($key $value) True)
              ((True $value)
               (Empty (match $object ($symbol $value) $value))))))

(= (json-at $value ()) $value)
(= (json-at $value (cons $step $steps))
   (json-at (if (is-space $value) (get-value $value $step) (index-atom $value $step)) $steps))
