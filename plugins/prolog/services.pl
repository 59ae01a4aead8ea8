% What Prolog code may call. The build joins this file and the others of its folder into the module
% `metta`, whose foreign predicates are in services.cc.
:- module(metta,
          [ swrite/2, sread/2, metta_symbol_writable/1, metta_unwritable_symbol/2,
            metta_call/3, process_metta_string/2,
            space_module/2, current_metta_module/1, with_metta_module/2,
            throw_metta_type_error/3, rethrow_metta_operation_error/2,
            metta_extension/2, metta_export/1, metta_requires/1,
            metta_platform/4, metta_require_platform/2, consult_global/1, register_fun/1,
            metta_claim_space/2, metta_disclaim_space/2, metta_space_claim/2, metta_shape_route/5,
            metta_blocking/1, lift_pattern_modifiers/3, metta_space_operand/1,
            metta_host_register_reader_token/2, metta_host_unregister_reader_token/1,
            metta_host_open_function/3, metta_host_adopt_function/4, metta_host_drop_function/2,
            metta_host_forget_function/1, metta_host_stored/2, metta_host_remove_reported/3,
            metta_host_explain_match/3, metta_host_inference_budget/3
          ]).
% A program's own predicates, which are in `user`, must not capture the calls made here.
:- set_module(base(system)).

metta_symbol_writable(Symbol) :- reads_back(Symbol).

metta_unwritable_symbol(Term, Bad) :-
    (   is_list(Term)
    ->  element(Part, Term), metta_unwritable_symbol(Part, Bad), !
    ;   \+ reads_back(Term), Bad = Term
    ).

% member/2, without the start-up cost of library(lists).
element(Element, [First|Rest]) :- element(Rest, First, Element).

element(_, Element, Element).
element([Next|Rest], _, Element) :- element(Rest, Next, Element).

% The reader takes one form at a time, so a text of many is read as one expression.
read_forms(Text, Forms) :-
    atomics_to_string(['(', Text, '\n)'], Whole),
    sread(Whole, Forms).

process_metta_string(Text, Answers) :-
    read_forms(Text, Forms),
    findall(Answer, form_answer(Forms, Answer), Answers).

form_answer([Form|Rest], Answer) :-
    (   run_form([Form|Rest], Call, Later)
    ->  (   metta_call(eval, [Call], Answer)
        ;   form_answer(Later, Answer)
        )
    ;   add_atom('&self', Form),
        form_answer(Rest, Answer)
    ).

% Inside an expression, a `!` and the token after it are read as one symbol.
run_form([Form|Rest], Call, Later) :-
    atom(Form),
    atom_concat(!, Token, Form),
    (   Token == '' -> Rest = [Call|Later] ; sread(Token, Call), Later = Rest ).

metta_platform(Capability, Status, 'metta-jit', Cost) :-
    metta_call('platform-capabilities', [], Rows),
    element([Capability, Present], Rows),
    (   Present == true
    ->  Status = present, Cost = ""
    ;   Status = absent,
        catch(metta_call('require-platform!', [Capability], _), error(_, metta(Cost, _)), true)
    ).

metta_require_platform(Form, Capability) :-
    catch(metta_call('require-platform!', [Capability], _),
          error(Formal, metta(Why, _)),
          refuse(Formal, 'cannot run `~w`: ~w', [Form, Why])).
