; The caller is the call in the body, not the head.
(= (draw) (+ (/ 1 (get-state left)) (progn (change-state! left 0) (draw))))
!(change-state! left 1)
!(draw)
