; `distance` is written in C, in geography.c. CMakeLists.txt says how to build and run this.
!(import! &self (library geography.so))

(place null-island 0 0)
(place north-pole 90 0)
(place quito -0.22 -78.51)

(= (apart $from $to)
   (match &self (, (place $from $a $b) (place $to $c $d)) (round-math (distance $a $b $c $d))))

!(test (apart null-island north-pole) 10008)
!(test (collapse (if (< (apart quito $other) 9000) $other)) (null-island quito))
