!(case 1 ((1 one) (2)))
