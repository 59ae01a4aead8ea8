; An exception's formal term is what `catch` shows, and the operation is the one that was written.
!(import! &self "parts/errors.pl")
!(test (catch (halve a)) (quote (Error (type_error evaluable (/ a 0)) (context halve))))
!(test (catch (shout 5)) (quote (Error (type_error String 5) (context shout))))
!(test (catch (zip (1) ())) (quote (Error (uneven (1) ()) (context zip))))
!(test (catch (toss)) (quote (Error (ball 1) (context toss))))
!(test ((shout "a") (zip (1) (2))) ("A" ((1 2))))
