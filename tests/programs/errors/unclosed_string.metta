!(println! "naïve" "oops)
