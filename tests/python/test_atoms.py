import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from metta import UNIT, Expression, G, Grounded, MeTTa, MettaError, S, Symbol, V, Variable, parse


def test_factories_build_expressions() -> None:
    atom = S.likes(S.Ada, 1, "tea", V.x, (True, 2.5))
    assert str(atom) == '(likes Ada 1 "tea" $x (true 2.5))'
    assert atom.head == Symbol("likes")
    assert atom.args[3] == Variable("x")
    assert [S.car_atom.name, S["car_atom"].name, S.if_.name] == ["car-atom", "car_atom", "if"]
    assert UNIT.head is None


def test_arithmetic_builds_terms_and_comparisons_answer() -> None:
    assert str(1 + V.x * 2 - S.y % 3) == "(- (+ 1 (* $x 2)) (% y 3))"
    assert sorted([S.f(1), S.b, G(2), S.a, G(1.5), V.x]) == [V.x, 1.5, 2, S.a, S.b, S.f(1)]


def test_equality_is_mettas() -> None:
    assert G(1) == 1
    assert len({G(1), G(1.0), G(True), G("a"), S.a, V.a, G(1)}) == 6
    assert Expression([[1], 2]) != Expression([[1, 2]])
    assert {(S.f, (1, ()), "a"): "found"}[S.f((1, ()), "a")] == "found"
    items = [1]
    assert G(items) == G(items) != G([1])


def test_atoms_cannot_be_changed() -> None:
    for atom, field in [(S.a, "name"), (G(1), "value"), (S.f(1), "children"), (V.x, "other")]:
        with pytest.raises(AttributeError):
            setattr(atom, field, 1)


def test_atoms_pickle_and_match() -> None:
    atom = S.edge(S.a, V.x, 2)
    assert pickle.loads(pickle.dumps(atom)) == atom
    match atom:
        case Expression([Symbol("edge"), _, Variable(name), Grounded(weight)]):
            assert (name, weight) == ("x", 2)
        case _:
            pytest.fail("no case matched")


def test_parse_keeps_the_names_of_variables() -> None:
    assert parse("(f $x ($y $x) $_ True)") == S.f(V.x, (V.y, V.x), V._, True)
    assert S.f(V.x, (V.y, V.x)).substitute({"x": 1}) == S.f(1, (V.y, 1))


ENGINE = MeTTa(gc_stress=True)
LEAVES = (
    st.integers()
    | st.integers(-(2**300), 2**300)
    | st.floats()
    | st.booleans()
    | st.text()
    | st.from_regex(r"s[a-z]{0,3}", fullmatch=True).map(Symbol)
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.recursive(LEAVES, st.lists, max_leaves=8)).map(Expression))
def test_an_atom_comes_back_equal_and_prints_as_the_engine_prints(atom: Expression) -> None:
    assert ENGINE.eval(S.quote(atom)) == [atom]
    assert ENGINE.one(S.repr(S.quote(atom))) == str(atom)


def test_depth_and_size_are_not_bounded_by_python(m: MeTTa) -> None:
    m.run("(= (peano $n) (if (== $n 0) Z (Next (peano (- $n 1)))))")
    deep = m.one("(peano 20000)")
    assert str(deep) == "(Next " * 20000 + "Z" + ")" * 20000
    m.add(S.kept(deep))
    assert {m.match(S.kept(V.x)).one().x} == {deep}
    assert m.one(S["+"](10**5000, 1)) == 10**5000 + 1


def test_what_contains_itself_is_refused(m: MeTTa) -> None:
    circle: list[object] = []
    circle.append(circle)
    with pytest.raises(ValueError, match="holds itself"):
        m.add(circle)
    with pytest.raises(MettaError, match="contains itself"):
        m.eval("(let $x (f $x) $x)")
