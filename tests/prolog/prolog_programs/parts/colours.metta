(color sky blue)
