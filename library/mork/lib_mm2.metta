; Short names for work on &mork. See docs/libraries.md.

(: ＋ (-> Atom %Undefined%))
(: ＋* (-> Atom %Undefined%))
(: － (-> Atom %Undefined%))
(: ? (-> Atom Atom %Undefined%))
(: ~> (-> Atom Atom %Undefined%))
(= (＋ $atom) (add-atom &mork $atom))
(= (＋* $atoms) (add-atoms &mork $atoms))
(= (－ $pattern) (remove-atom &mork $pattern))
(= (? $pattern $template) (match &mork $pattern $template))
(= (~> $sources $sinks) (progn (add-atom &mork (exec 0 $sources $sinks)) (mm2-exec &mork 1)))
