(: wider (-> Atom %Undefined%))
(= (wider $x) (noeval (wider (both $x $x))))
!(add-translator-rule! wider)
!(wider $y)
