!(import! &self (library lib_thread))

; Neither branch ends until both are waiting in Python.
!(test (let $barrier (py-call (threading.Barrier 2))
            (foldall + (hyperpose ((py-call (.wait $barrier 60)) (py-call (.wait $barrier 60)))) 0))
       1)

; The program ends while a future is in Python.
!(let $begun (py-call (threading.Event))
      (progn (spawn (progn (py-call (.set $begun)) (py-call (time.sleep 0.1))))
             (test (py-call (.wait $begun 60)) True)))
