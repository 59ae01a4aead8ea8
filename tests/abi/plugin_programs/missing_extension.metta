; ARGS: -L parts
!(import! &self "parts/drawing.sketch")
