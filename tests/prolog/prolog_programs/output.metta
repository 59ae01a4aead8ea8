; The two sides' output keeps its order, and is UTF-8 in any locale.
!(progn (println! one) (translatePredicate (write "twö ")) (println! three)
        (translatePredicate (format "~a~n" (four))) five)
