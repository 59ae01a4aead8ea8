; Only the error that nobody has seen is reported, although its future is long gone.
!(import! &self (library lib_thread))
(= (settle $future) (if (settled? $future) done (progn (sleep 0.001) (settle $future))))
(= (spin) (spin))
!(settle (spawn (/ 1 0)))
!(catch (await (spawn (/ 2 0))))
!(cancel (spawn (spin)))
!(spawn (spin))
