; The hooks and services of a bridge to another language.
!(import! &self "parts/hosts.pl")

!(import! &self "parts/hosts.list")
!(import! &self "parts/colours.metta")
!(test-extension! prolog)
!(test (imported) (list tested))
!(test (match &self (colour sky $c) $c) blue)

(= (costly $x) $x)
!(test (last (explain (costly 1))) (cache manual (kept elsewhere)))

!(weights on)
!(test (sread "12kg") (kilograms 12))
!(weights off)
!(test (get-metatype (sread "12kg")) Symbol)

(= (arrival) (guest ann))
!(adopt on)
!(test (arrival) (welcome ann))
!(adopt off)
!(test (car-atom (arrival)) guest)

!(add-atoms! &box ((item 1) (other 2) (item 3)))
!(test (collapse (stored &box)) ((1 True) (3 True)))
!(test (collapse (get-atoms &box)) ((other 2)))

!(test ((bounded 0) (bounded 100000) (bounded 50)) (1000 1000 inference_limit))
!(test ((lifted (size 9)) (lifted (size 8))) (fits differs))
