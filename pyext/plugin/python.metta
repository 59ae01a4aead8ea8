(title "Python")
(entry "metta-python.so")
(functions py-call py-atom py-apply)
(imports ".py")
