; Declares types for the builtins, which then check their arguments. See docs/libraries.md.

(: abs-math (-> Number Number))
(: acos-math (-> Number Number))
(: asin-math (-> Number Number))
(: atan-math (-> Number Number))
(: ceil-math (-> Number Number))
(: cos-math (-> Number Number))
(: exp (-> Number Number))
(: floor-math (-> Number Number))
(: round-math (-> Number Number))
(: sin-math (-> Number Number))
(: sqrt-math (-> Number Number))
(: tan-math (-> Number Number))
(: trunc-math (-> Number Number))

(: % (-> Number Number Number))
(: * (-> Number Number Number))
(: + (-> Number Number Number))
(: - (-> Number Number Number))
(: / (-> Number Number Number))
(: log-math (-> Number Number Number))
(: max (-> Number Number Number))
(: min (-> Number Number Number))
(: pow-math (-> Number Number Number))

(: max-atom (-> $list Number))
(: min-atom (-> $list Number))

(: isinf-math (-> Number Bool))
(: isnan-math (-> Number Bool))

(: < (-> Number Number Bool))
(: <= (-> Number Number Bool))
(: > (-> Number Number Bool))
(: >= (-> Number Number Bool))

(: != (-> $left $right Bool))
(: == (-> $left $right Bool))

(: not (-> Bool Bool))

(: and (-> Bool Bool Bool))
(: or (-> Bool Bool Bool))
(: xor (-> Bool Bool Bool))
