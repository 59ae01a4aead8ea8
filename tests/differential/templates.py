"""The pieces that generated programs are made of.

A template is MeTTa text with holes. A capital letter is an expression of that kind:

    N  number     L  proper list of numbers     T  anything
    B  boolean    F  function on numbers        K  the kind that is wanted
    D  a term of the declared type Tree

`?N` binds a new variable of that kind, which later parts can use, and `%N` is a pattern. The value
of a `let` does not see its pattern. `@` is the newest variable, `#` a small integer, and `U` a
logic variable that may or may not be bound by then. `(List A B)` stands for `(A B)`. `!N` is an
expression without effects, whose answers cannot depend on what other threads do meanwhile.

Programs end because a function calls only earlier ones, or itself on a smaller counter or list,
and because only a T can be unbound or an open list, and nothing recurses on a T.
"""

# What PeTTa means in the same way.
SHARED = {
    "N": """(+ N N) (+ N #) (- N N) (- N #) (* N N) (min N N) (max N N) (abs-math N) (/ N 2)
        (F N) (F N) (% (floor-math N) 7) (size-atom L) (length L) (index-atom (cons N L) 0)
        (last (cons N L)) (car-atom (cons-atom N L)) (foldl-atom L N +) (max-atom (cons N L))
        (let (cons ?N ?L) (cons N L) N) (match &facts (weight T ?N) N) (pick (cons N L))
        (get-state cell) (let ?L L (if (== @ ()) N (car-atom @)))
        (foldl-atom L N ?N ?N (- N N)) (typed N)""",
    "B": """(< N N) (<= N N) (> N #) (>= N N) (== N N) (== T T) (!= T T) (== L ()) (== L L)
        (and B B) (or B B) (not B) (xor B B) (is-var T) (is-var U) (is-expr T) (= T T) (= U T)
        (=? T T) (=alpha T T) (is-member N L) (is-ground T) (and-then B B) (or-else B B)
        (forall (pick L) (< #))""",
    "L": """(cons N L) (cons-atom N L) (cdr-atom L) (append L L) (join L L) (reverse L)
        (List N N) (List N N N) (collapse N) (map-atom L F) (map-atom L ?N (* N N))
        (filter-atom L ?N (< N N)) (msort L) (unique-atom L) (exclude-item N L)
        (subtraction-atom L L) (intersection-atom L L) (let ?L L (let @ (append ?L ?L) L))
        (let ?L L (let @ (join ?L ?L) L))""",
    "D": """(Node D D) (Node D D) (Leaf N) (mirror D) (mirror D) (Leaf (leaves D))
        (case D (((Node ?D ?D) D) ((Leaf ?N) D) (?D D))) (let (Node ?D ?D) D D)""",
    "F": "(+ N) (* N) (max N) (scale N) (|-> (?N) (- N N))",
    "T": """N B L U U (S T) (S T) (Pair T T) (Pair T T) (Pair U T) (Pair N U) (T T) (T T T)
        (cons T L) (cons T (List T)) (collapse T) (copy_term T) (pick (List a T T)) (same T T)
        (quote (+ U 1)) (match &facts (edge %T %T) T)
        (match &facts (, (edge U ?T) (edge @ U)) T) (get-metatype N) (car-atom (List T T))
        (cdr-atom (Pair T T)) (decons-atom L) (collapse (match &facts (edge %T %T) U))
        (let (List ?T ?T) (List T T) (Pair @ T))""",
    "K": """(if B K K) (if B K K) (if B K K) (if B K) (let ?N N K) (let ?T T K) (let ?L L K)
        (let ?B B K) (let ?F F K) (let %T T K) (let U T K) (let* ((?N N) (%T T)) K)
        (let (Pair ?N ?L) (Pair N L) K) (let %K K K) (case T ((%T K) (%T K) ($_ K)))
        (case N ((# K) (?N K))) (case T ((%T K) (%T K))) (case L ((() K) ((cons ?N ?L) K)))
        (case B ((True K) (False K))) (superpose (K K)) (once K) (superpose (K K K))
        (progn T K) (prog1 K T) (id K) (eval K) (progn (println! (Say T)) K)
        (progn (change-state! cell N) K) (progn (add-atom &facts (weight a #)) K)
        (if B K (empty)) (progn (remove-atom &facts (weight b $_)) K) (let ?K K @)""",
}
# What PeTTa lacks or means otherwise, errors above all.
OWN = {
    "N": """(/ N N) (% N N) (foldall max (+ N N) N) (foldall + (pick L) N) (knob) (knob)
        (pow-math N 2) (sqrt-math N) (round-math N) (car-atom L) (foldl-atom L N ?N ?N N)
        (foldall (|-> (?N ?N) N) (superpose (N N)) N) (index-atom L #) ((|-> (?N ?T) N) N T)
        (reduce (scale N N)) (superpose (N N))""",
    "B": """(and U B) (not U) (member T L) (forall (abs-math N) (|-> (?N) B))
        (== (get-type T) Number) (== F F)""",
    "L": "(map-atom L ?N N) (filter-atom L ?N B) (maplist F L) (collapse (unique N))",
    "D": """(progn (add-atom &self (: a Tree)) D) (progn (remove-atom &self (: a Tree)) D)
        (let ?D D (progn (remove-atom &self (: a Tree)) (mirror @)))""",
    "F": "(|-> (?N) N) (|-> (?N) N) (|-> (%N) N) (adder N) Late",
    "T": """!F (catch T) (catch N) (Late T) (car-atom T) (cdr-atom T) (cons T U) (get-type N)
        (repr T) (sealed (U) T) (msort (List T T U)) (map-atom (List T T) ?T T)
        (get-metatype T) (decons-atom T) (unique-atom (List T U T)) (match &facts %T T)
        (let ?T (quote (Pair U N)) (eval @))
        (msort (collapse (hyperpose ((Pair 1 (collapse (catch !T)))
                                     (Pair 2 (collapse (catch !T)))))))
        (par-map (|-> (?N) (collapse (catch !T))) L)""",
    "K": """(progn (cut) K) (let %K (once K) K) (let ?T (catch K) K) (let (pick L) N K)
        (progn (change-state! box T) (let %T (get-state box) K)) (let (Pair U ?K) (Pair T K) @)
        (let* ((?N $_) (@ N)) K) (let* ((?T (Pair U U)) (U K)) K) (let* ((?B $_) (@ B)) K)
        (if B (progn (cut) K) K) (prog1 K (cut)) (case T ((%T K) (Empty K)))
        (case (catch K) (((Error $_ $_) K) (?K @))) (case (catch K) (((Error $_ $_) K) (?K @)))
        (case (if B N) ((?N K) (Empty K))) (unless B K K) (progn (set-knob N) K) (if T K K)
        (progn (add-atom &facts (edge U #)) K) (progn (remove-atom &facts (edge # U)) K)
        (progn (add-atom &self (= (Late #) #)) K)
        (progn (remove-atom &self (= (Late $_) $_)) K)
        (transaction K) (transaction (if B K)) (transaction (progn (change-state! cell N) (if B K)))
        (transaction (progn (add-atom &facts (weight a #)) (if B K)))
        (case (transaction (progn (set-knob N) T (empty))) ((Empty K)))
        (case (transaction (progn (remove-atom &facts (edge U $_)) T (empty))) ((Empty K)))
        (progn (catch (transaction (progn (change-state! cell N) T (/ 1 0)))) K)
        (with_mutex lock K) (progn (await (spawn (catch !T))) K)
        (let ?K K (await (spawn @)))
        (pick (collapse (hyperpose (K))))""",
}
# What a tabled function may not do, nor a branch that runs beside another. A cut is among them
# because it would make a table depend on the order in which it was filled.
EFFECTS = """println! change-state! add-atom remove-atom set-knob transaction cut with_mutex spawn
    hyperpose par-map"""
PATTERNS = {
    "N": "?N ?N ?N #",
    "B": "?B True False",
    "L": "?L ?L () (cons ?N ?L) (cons ?N ?L) (List ?N ?N) (cons # $_)",
    "D": "?D ?D ?D Tip (Leaf %N) (Node %D %D)",
    "F": "?F",
    "T": """?T ?T ?T $_ U a b # () (S %T) (S %T) (S a) (Pair a b) (Pair %T %T) (Pair %T %T)
        (Pair ?T @) (cons ?T ?T) (List ?T %T) True 1.5""",
}
CONSTANTS = {
    "N": "# # # # # # # 10 0.5 -1.5 2.0",
    "B": "True False",
    "L": "() (List #) (List # #) (List # # #) (List 3 1 2 1)",
    "D": "Tip a (Leaf #) (Node Tip (Leaf #)) (Node (Node a Tip) (Leaf 1.5))",
    "F": "inc abs-math (+ #)",
    "T": 'a b # () U U (S a) (S U) (Pair a b) (Pair # U) (Pair (S a) #) (List # #) "s" 1.5 True',
}
KEYS = {
    "N": "# # # 4 5 6 10 0.5 2.0 1.0 4294967296 18446744073709551616",
    "B": "True False",
    "L": "() (List #) (List # ?N) (List ?N #) (cons # ?L) (List # # #)",
    "D": "Tip (Leaf #) (Node Tip ?D)",
    "F": "$_",
    "T": """a b c # () 1.5 "s" (S a) (S ?T) (Pair ?T #) (Pair a ?T) (List # ?T) (List ?T)
        (cons S ?T)""",
}
# These pass a test for a small integer, and then overflow it.
EDGES = "1152921504606846975 -1152921504606846976 576460752303423488 4294967296"
BOUNDARIES = """0 -1 0.0 -0.0 1.0 2.5 1073741824 4294967296 9007199254740993 1152921504606846975
    1152921504606846976 -1152921504606846976 -1152921504606846977 9223372036854775807
    -9223372036854775808 18446744073709551616"""
# Values that break the promise of a kind, but not the promise that programs end.
MISFITS = {
    "N": f'{BOUNDARIES} {BOUNDARIES} 1e308 5e-324 inf nan a "s" () U U',
    "B": "1 a () U",
    "L": "a 1 (List a 1) (List U 2) (List 0.5 18446744073709551616)",
    "D": "b 1 U (Leaf b) (Leaf U) (Node U Tip) (Node Tip) (Twice 1) (Node Tip (Twice 1))",
    "F": "a 1 U scale not",
    "T": f"{BOUNDARIES} inc (+ 1)",
}
