(title "Python")
(entry "metta-python.so")
(functions py-call py-atom py-apply python-operator python-pure-operator)
(imports ".py")
