"""Holds the reader equal to the grammar: differential.py READER_DUMP SWIPL CORPUS"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE_FOLDERS = ("benchmarks", "examples", "frontend", "plugins", "pyext", "tests")

# fmt: off
AWKWARD = [
    b"", b" ", b";", b"; no newline", b"()", b"(", b")", b"(()", b"())", b"!", b"! ", b"!!", b"!!a",
    b"! ; why\n (f)", b"(! a)", b"a!b", b"!a", b'"', b'""', b'"a""b"', b'"a"b', b'a"b c"', b'"\\',
    b'"\\"', b'"\\\\"', b'"\\n\\t\\r\\q\\""', b'"a\r\nb"', b'"a\rb"', b'"a\\\r\nb"', b'"a;b"',
    b"a;b\nc", b"a;b\rc", b"(a;)\n)", b"$", b"$$", b"$_", b"($_ $_ $x $x $_x)", b"$x $x", b"$1",
    b"True", b"true", b"False", b"TRUE", b"(a\x0bb\x0cc\td)", b"a\x00b", b'"a\x00b"', b";\x00\na",
    b"\xef\xbb\xbf(a)", b"\xef\xbb\xbf#!/bin/x (\n(a)", b"#!", b" #!a", b"a\xef\xbb\xbf", b"\xff",
    b"; \xff", b"(a) ; \xc3", b'"\xc0\x80"', b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe0\x80\x80",
    "(é → 😀)".encode(), b"-", b"+", b"-0", b"+0", b"007", b"-0.0", b"1.", b".5", b"1.e5",
    b"1e5", b"1E+5", b"1e", b"1e+", b"1e5.0", b"1.5.2", b"--1", b"0x10", b"0'a", b"1_000", b"1r3",
    b"inf", b"nan", b"1.0Inf", b"1e308", b"1e309", b"(a 1.8e308)", b"4.9e-324", b"1e-400", b"0e999",
    b"1152921504606846975", b"1152921504606846976", b"-1152921504606846977", b"9" * 400,
    b"9" * 400 + b".0", b"(" * 300 + b")" * 300, rb'"\b\f\/"', rb'"\u"', rb'"\u12"', rb'"\u12',
    rb'"\u00e9\u00C9\u0000\uffff"', rb'"\u-123"', rb'"\u0x12"', rb'"\\u12"', rb'"\U0041"', rb"a\u12",
    rb'"\ud83d\ude00"', rb'"\udbff\udfff"', rb'"\ud83d"', rb'"\ude00\ud83d"', rb'"\ud83d\u0041"',
    '"\u00a0" ; \u00a0'.encode(), b"a\xc2", b"a\xe2\x80",
    *(f"(a{chr(code)}b)".encode() for code in (*range(0x80, 0xB0), *range(0x1FFF, 0x2071))),
    *(chr(code).encode() + b" a" for code in (0x167F, 0x1680, 0x3000, 0x3001, 0xFEFE, 0xFEFF)),
]
PIECES = [
    b"(", b"(", b")", b")", b" ", b" ", b"\n", b"\r\n", b"\t", b";", b'"', b"\\", b"!", b"$", b"_",
    b"x", b"n", b"e", b"1", b"0", b".", b"-", b"+", b"True", "é".encode(), b"\\u", b"d83d",
    b"de00", "\u00a0".encode(),
]
# fmt: on


def number(rng: random.Random) -> str:
    def digits() -> str:
        return "".join(rng.choices("0123456789", k=rng.choice([0, 1, 1, 2, 3, 17, 19, 25])))

    def sign() -> str:
        return rng.choice(["", "", "-", "+"])

    fraction = rng.choice(["", "." + digits()])
    exponent = rng.choice(["", "", rng.choice("eE") + sign() + str(rng.randrange(330))])
    return sign() + digits() + fraction + exponent


def term(rng: random.Random, depth: int) -> str:
    if depth == 0 or rng.random() < 0.3:
        leaves = ["a", "b-c!", "$x", "$y", "$_", "False", '"s \\" ;"', '""', "λ", number(rng)]
        return rng.choice(leaves)
    gaps = [" ", " ", "\n", " ; note\n", "\t", ""]
    parts = (term(rng, depth - 1) + rng.choice(gaps) for _ in range(rng.randrange(5)))
    return "(" + "".join(parts) + ")"


def inputs(corpus: str) -> Iterator[bytes]:
    rng = random.Random(20240229)
    if corpus == "repository":
        for folder in SOURCE_FOLDERS:
            texts = (path.read_bytes() for path in (HERE.parents[1] / folder).rglob("*.metta"))
            yield from (text for text in texts if not text.startswith(b"; metta-jit space,"))
    elif corpus == "awkward":
        yield from AWKWARD
        yield from (b"".join(rng.choices(PIECES, k=rng.randrange(12))) for _ in range(3000))
    elif corpus == "terms":
        yield from ((rng.choice(["", "!"]) + term(rng, 4)).encode() for _ in range(2000))
    elif corpus == "numbers":
        yield from (number(rng).encode() for _ in range(3000))


def main(reader: str, swipl: str, corpus: str) -> str | None:
    texts = list(inputs(corpus))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(index)) for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text)
        names = "".join(f"{path}\n" for path in paths)
        read, specified = (
            subprocess.check_output(command, input=names, text=True).splitlines()
            for command in ([reader], [swipl, HERE / "dump.pl"])
        )
    if all(line == "error" for line in specified):
        return f"the grammar accepts nothing in `{corpus}`"
    faults = [
        f"{text[:200]!r}\n  reader:  {ours[:200]}\n  grammar: {theirs[:200]}"
        for text, ours, theirs in zip(texts, read, specified, strict=True)
        if ours != theirs
    ]
    return f"{len(faults)} of {len(texts)} differ:\n" + "\n".join(faults[:10]) if faults else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
