; What the engine can say about its own extension points. See docs/contract.md.

; Each answer is (NAME ARITY KIND). All handlers of an `event` run; a `declaration` is a table;
; the first handler to claim an `ownership` point has it; a `service` is the engine's, to call.
(= (extension-points)
   (let $all (quote ((foreign_space 1 ownership)
                     (intercept 2 ownership)
                     (explain_cache 1 ownership)
                     (pattern_modifier 2 ownership)
                     (pre_add 1 ownership)
                     (post_add 1 ownership)
                     (claimed_import 2 ownership)
                     (foreign_call 1 ownership)
                     (grounded_apply 2 ownership)
                     (grounded_arithmetic 2 ownership)
                     (grounded_elements 1 ownership)
                     (grounded_types 1 ownership)
                     (custom_match 2 ownership)
                     (control_file 1 declaration)
                     (form_rewriter 2 event)
                     (declared_effect 1 declaration)
                     (route_advisor 2 declaration)
                     (atom_added 2 event)
                     (atom_removed 2 event)
                     (function_changed 1 event)
                     (function_removed 1 event)
                     (equation_compiled 2 event)
                     (call_graph_changed 1 event)
                     (compilation_settled 1 event)
                     (cache_policy_changed 1 event)
                     (source_ended 0 event)
                     (form_run 1 event)
                     (unwound 1 event)
                     (safepoint 0 event)
                     (shape_route 3 service)
                     (lift_pattern_modifiers 1 service)
                     (space_claims 0 service)))
        (superpose $all)))

; Each answer is (NAME OWNER) or ((prefix NAME) OWNER).
(= (space-claims) (__space-claims))

; The most specific row of a kind that is routed by shape, for a query of a space.
(: shape-route (-> %Undefined% %Undefined% Atom %Undefined%))
(= (shape-route $kind $space $query) (__shape-route $kind $space $query))

; The names that the caller's space can call, one an answer, in alphabetical order.
(= (builtins) (__builtins (context-space)))
(= (special-forms) (__special-forms))
(= (functions) (__functions (context-space)))
(= (user-functions) (__user-functions (context-space)))

(= (arity-of $name) (__arity-of (context-space) $name))
(= (knows? $name) (__knows? (context-space) $name))
