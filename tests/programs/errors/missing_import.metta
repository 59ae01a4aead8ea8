!(import! &self parts/absent)
