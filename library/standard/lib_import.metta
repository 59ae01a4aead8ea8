; More ways to import. `git-import!` and the Prolog forms need no library. See docs/libraries.md.

(= (static-import! $space $file) (import! $space $file))

; Prolog's own, with the file as the expected result: (let "rules.pl" (consult) ...).
(= (consult) (call-foreign (quote (consult_global))))
(= (consult_global) (consult))
(= (use_module) (call-foreign (quote (use_module))))
