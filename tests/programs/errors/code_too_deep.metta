; ARGS: --max-nesting 16
!(id (id (id (id (id (id (id (id (id (id (id (id (id (id (id (id (id 1)))))))))))))))))
