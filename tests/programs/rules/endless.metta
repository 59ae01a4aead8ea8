(: deeper (-> Atom %Undefined%))
(= (deeper $x) (noeval (more (deeper $x))))
!(add-translator-rule! deeper)
!(deeper 1)
