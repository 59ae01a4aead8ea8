!(import! &self (library probe))
!(catch (stop!))
