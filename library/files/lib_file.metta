; Text files and folders. See docs/libraries.md.

(= (read-file! $path) (__read-file! $path))
(= (file-lines! $path) (__file-lines! $path))
(= (file-space! $path) (__file-space! $path))
(= (write-file! $path $text) (__write-file! $path $text))
(= (append-file! $path $text) (__append-file! $path $text))
(= (delete-file! $path) (__delete-file! $path))
(= (make-dir! $path) (__make-dir! $path))
(= (list-dir! $path) (__list-dir! $path))

(= (file-open! $path $letters) (__file-open! $path $letters))
(= (file-read-exact! $file $count) (__file-read-exact! $file $count))
(= (file-read-to-string! $file) (__file-read-to-string! $file))
(= (file-write! $file $text) (__file-write! $file $text))
(= (file-seek! $file $offset) (__file-seek! $file $offset))
(= (file-get-size! $file) (__file-get-size! $file))
(= (file-close! $file) (__file-close! $file))
