; An interpreter for a small functional language, with closures and environments as atoms.

(= (find $name (Bind $key $value $outer)) (if (== $name $key) $value (find $name $outer)))

(= (run (Num $n) $env) $n)
(= (run (Var $name) $env) (find $name $env))
(= (run (Op $f $a $b) $env) ($f (run $a $env) (run $b $env)))
(= (run (If $test $then $else) $env) (if (run $test $env) (run $then $env) (run $else $env)))
(= (run (Let $name $value $body) $env) (run $body (Bind $name (run $value $env) $env)))
(= (run (Fn $self $name $body) $env) (Closure $self $name $body $env))
(= (run (App $f $argument) $env)
   (let* (($closure (run $f $env)) ((Closure $self $name $body $home) $closure))
         (run $body (Bind $name (run $argument $env) (Bind $self $closure $home)))))

(= (choose-program $n $k)
   (Let choose
        (Fn choose n
            (Fn inner k
                (If (Op or (Op == (Var k) (Num 0)) (Op == (Var k) (Var n)))
                    (Num 1)
                    (Let above (App (Var choose) (Op - (Var n) (Num 1)))
                         (Op + (App (Var above) (Var k)) (App (Var above) (Op - (Var k) (Num 1))))))))
        (App (App (Var choose) (Num $n)) (Num $k))))

!(test (run (choose-program 20 10) Top) 184756)
