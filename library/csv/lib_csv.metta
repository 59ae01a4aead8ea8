; Tables in CSV and TSV files. See docs/libraries.md.
(: load-csv! (-> %Undefined% %Undefined% Atom %Undefined%))
(= (load-csv! $space $path $template) (__load-csv! $space $path $template))

(: save-csv! (-> %Undefined% Atom Atom %Undefined%))
(= (save-csv! $path $header $rows) (__save-rows $path (quote $header) (|-> () $rows)))
(= (__save-rows $path $header $thunk) (__save-csv! $path $header (collapse ($thunk))))
