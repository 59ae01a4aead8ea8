!(import! &self sibling)
!(import! &self parts/by_entry)
