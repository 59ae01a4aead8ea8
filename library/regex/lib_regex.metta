; Regular expressions, in the syntax of RE2. See docs/libraries.md.

(= (re-match $pattern $text) (__re-match $pattern $text))
(= (re-fullmatch $pattern $text) (__re-fullmatch $pattern $text))
(= (re-captures $pattern $text) (__re-captures $pattern $text))
(= (re-split $pattern $text) (__re-split $pattern $text))
(= (re-replace $pattern $new $text) (__re-replace $pattern $new $text))
(= (re-replace-all $pattern $new $text) (__re-replace-all $pattern $new $text))
(= (re-escape $text) (__re-escape $text))
(= (re-find $pattern $text) (let $found (__re-find $pattern $text) (superpose $found)))
