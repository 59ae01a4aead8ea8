(forbidden fruit)
