% The hooks of grounded values. A compound term that one of them knows crosses whole, as a handle.

value_test(Value, host_object(Value)).
value_test(Value, grounded_text(Value, _)).
value_test(Value, grounded_structure(Value, _)).
value_test(Value, matchable_value(Value)).
value_test(Value, grounded_applicable(Value)).
value_test(Value, grounded_numeric(Value)).
value_test(Value, grounded_class_type(Value, _)).
value_test(Value, grounded_extra_type(Value, _)).
value_test(Value, grounded_type_names(Value, _)).

% The test for variables walks the whole term, so it waits until a clause's head fits.
is_value(Term) :- value_test(Term, Test), has_clauses(Test), ground(Term), seam:Test.

value_text(Value, Text) :-
    (   seam:grounded_text(Value, Own)
    ->  text_to_string(Own, Text)
    ;   format(string(Text), '~q', [Value])
    ).

value_elements(Value, Elements) :- seam:grounded_structure(Value, Elements), is_list(Elements).

value_types(Value, Types) :-
    (   seam:grounded_type_names(Value, Named)
    ->  Types = Named
    ;   findall(Type, ( seam:grounded_class_type(Value, Type)
                      ; seam:grounded_extra_type(Value, Type) ), Found),
        (   Found == [] -> Types = ['PrologValue'] ; Types = Found )
    ).

value_has_match(Value) :- seam:matchable_value(Value).
value_match(Value, Other, true) :- seam:custom_match(Value, Other).

value_is_applicable(Value) :- seam:grounded_applicable(Value).

'prolog-apply'(Value, Arguments, Result) :-
    (   seam:grounded_apply(Value, Arguments, Own) *-> Result = Own ; Result = [Value|Arguments] ).

value_is_number(Value) :- seam:grounded_numeric(Value).
value_operate(Name, Arguments, Result) :- seam:grounded_numeric_operation(Name, Arguments, Result).
