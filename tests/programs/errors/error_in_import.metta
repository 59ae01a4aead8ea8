!(import! &self parts/divides)
