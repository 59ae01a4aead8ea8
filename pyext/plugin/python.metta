(title "Python")
(entry "metta-python.so")
(functions py-call py-atom py-apply py-dot py-list py-tuple py-dict py-iter)
(imports ".py")
