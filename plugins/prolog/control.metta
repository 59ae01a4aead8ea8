(title "Prolog predicates, with SWI-Prolog")
(entry "metta-prolog.so")
(remedy "install Debian's swi-prolog-nox, and build metta-jit again if it was built without it")
(imports ".pl")
(functions import_prolog_function import_prolog_functions_from_file
           import_prolog_functions_from_module use-module! register-prolog! unregister-prolog!
           callPredicate assertaPredicate assertzPredicate retractPredicate prolog-goal call-foreign
           prolog-load-foreign)
