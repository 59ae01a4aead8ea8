; Text. A symbol or a number serves wherever a string does. See docs/libraries.md.

(= (string-length $text) (__string-length $text))
(= (string-slice $text $from $below) (__string-slice $text $from $below))
(= (string-index-of $text $part) (__string-index-of $text $part))
(= (string-contains $text $part) (__string-contains $text $part))
(= (string-starts-with $text $part) (__string-starts-with $text $part))
(= (string-ends-with $text $part) (__string-ends-with $text $part))

(= (string-split $separators $text) (__string-split $separators $text))
(= (string-split-exact $separator $text) (__string-split-exact $separator $text))
(= (string-join $separator $pieces) (__string-join $separator $pieces))
(= (string-chars $text) (__string-chars $text))
(= (string-from-chars $pieces) (__string-from-chars $pieces))
(= (string-codes $text) (__string-codes $text))
(= (string-from-codes $codes) (__string-from-codes $codes))

(= (string-trim $text) (__string-trim $text))
(= (string-upper $text) (__string-upper $text))
(= (string-lower $text) (__string-lower $text))
(= (string-replace $text $old $new) (__string-replace $text $old $new))
(= (string-repeat $text $times) (__string-repeat $text $times))
(= (string-pad-left $text $width $filler) (__string-pad-left $text $width $filler))
(= (string-pad-right $text $width $filler) (__string-pad-right $text $width $filler))

(= (sort-strings $texts) (__sort-strings $texts))
(= (parse-number $text) (__parse-number $text))
(= (number-to-string $number) (__number-to-string $number))
