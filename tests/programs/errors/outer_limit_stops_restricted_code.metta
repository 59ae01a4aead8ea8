!(new-space &box (restricted))
!(add-atom &box (= (spin) (spin)))
!(inferences 50 (catch (evalc (inferences 1000 (spin)) &box)))
