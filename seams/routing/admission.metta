; An `add-atom` that has only a pre-add handler before it; forms.cc does the rest.
(= (__add-judged $judge $space $atom)
   (case (once ($judge $atom))
         ((Empty (__add-without-verdict $space $atom))
          ($verdict (__add-by-verdict $space $atom $verdict)))))
