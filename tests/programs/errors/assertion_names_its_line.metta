(= (largest ocean) pacific)
(= (check $what) (assertEqualMsg (largest $what) pacific "geography"))
!(check lake)
