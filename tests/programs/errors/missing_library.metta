!(import! &self (library absent))
