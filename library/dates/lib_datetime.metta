; Times are seconds since 1970, and dates are in UTC. See docs/libraries.md.

(= (now) (current-time))
(= (format-date $time $format) (__format-date $time $format))
(= (format_date $time $format) (__format-date $time $format))
(= (day-of-week $time) (__format-date $time "%A"))
(= (day_of_week $time) (__format-date $time "%A"))
